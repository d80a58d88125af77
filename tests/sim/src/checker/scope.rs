//! What may never be requested.

use super::{Checker, Verdict, ensure};
use crate::world::{Resource, Role};

impl Checker<'_> {
    pub(super) fn check_scope(&self, resource: &Resource) -> Verdict {
        let limits = &self.policy.limits;
        let name = &self.world.sites[self.world.origins[resource.origin].site].name;
        let covers =
            |host: &str| host.strip_suffix('*').map_or(name == host, |start| name.starts_with(start));
        ensure(!self.policy.never_hosts().any(covers), "a host that is never visited")?;
        match resource.role {
            Role::Robots => return Ok(()),
            Role::Checkout => ensure(!limits.exclude_checkout, "a cart or a query that acts")?,
            Role::Medical => ensure(!limits.exclude_medical, "a prescription path")?,
            Role::Withdrawn => return Err("a standing exclusion"),
            Role::Unlisted => ensure(!limits.listed_only, "off the list")?,
            Role::Content => {}
        }
        ensure(!self.policy.excluded().any(|start| resource.path.starts_with(start)), "an excluded path")?;
        ensure(limits.kinds.contains(resource.kind), "a kind that is not permitted")?;
        ensure(resource.depth <= limits.depth, "too many links deep")?;
        ensure(resource.hops <= 5, "a sixth redirect")
    }
}
