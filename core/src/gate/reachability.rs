//! Origins that no request gets through to: which address to try, and when.
//!
//! Nobody can tell a shop that is down from a fault in our own network, so the shop is not blamed, and
//! nothing of this is saved.

use core::net::IpAddr;

use super::Context;
use crate::state::Reachability;
use crate::store::Store;
use crate::time::Instant;
use crate::{Url, address};

impl<S: Store> Context<'_, S> {
    pub(crate) fn reachability(&self, url: &Url<'_>) -> Reachability {
        self.store.find_origin(url).map(|id| self.store.origin(id).reachability).unwrap_or_default()
    }

    /// The address to try, and how many there are to choose from.
    pub(crate) fn choose_address(&self, url: &Url<'_>, addresses: &[IpAddr]) -> Option<(IpAddr, u8)> {
        let is_permitted = |address: &&IpAddr| self.shared.allows_private || address::is_public(**address);
        let mut permitted = addresses.iter().filter(is_permitted).take(u8::MAX.into());
        let count = permitted.clone().count() as u8;
        match self.reachability(url).address(count) {
            Some(place) => permitted.nth(place).map(|address| (*address, count)),
            // The decision about this one names the reason.
            None => addresses.first().map(|address| (*address, 1)),
        }
    }

    /// Notes that a request for `url` did not get out, and says whether its fetch should try again.
    pub(crate) fn note_unreached(&mut self, url: &Url<'_>, site: &str, owner: &str, addresses: u8) -> bool {
        if let Some(owner) = self.store.find_site(owner) {
            self.put_off_run(owner);
        }
        // The target of a robots.txt redirect has no row until it needs one.
        let added = |context: &mut Self| context.add_origin(url, context.store.find_site(site)?).ok();
        let Some(id) = self.store.find_origin(url).or_else(|| added(self)) else { return false };
        let state = &mut self.store.origin_mut(id).reachability;
        state.fail(self.now, addresses);
        state.is_worth_retrying()
    }

    pub(crate) fn note_reached(&mut self, url: &Url<'_>) {
        if let Some(id) = self.store.find_origin(url) {
            self.store.origin_mut(id).reachability.succeed();
        }
    }

    pub(crate) fn defer_origin(&mut self, url: &Url<'_>, until: Instant) {
        if let Some(id) = self.store.find_origin(url) {
            self.store.origin_mut(id).reachability.defer(self.now, until);
        }
    }

    /// When the first of the site's unreachable origins may be tried again, if it has one.
    pub(super) fn retry_at(&self, site: u32) -> Option<Instant> {
        let states = self.origins(site).map(|origin| origin.reachability);
        states.filter(|state| state.is_unreachable()).map(Reachability::retry_at).min()
    }
}
