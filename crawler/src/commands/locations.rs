//! Where the policy and the data are when no flag names them: in the current folder, or with the service
//! that the Debian package installs.

use std::path::Path;
use std::sync::LazyLock;

pub const LOCAL_POLICY: &str = "mannerly.toml";
pub const LOCAL_DATA: &str = "mannerly-data";
const SERVICE_FOLDER: &str = "/etc/mannerly";
pub const SERVICE_POLICY: &str = "/etc/mannerly/mannerly.toml";
pub const SERVICE_DATA: &str = "/var/lib/mannerly";

/// The service comes second to a policy in the current folder, but not to a data folder alone: an
/// opt-out must land where a crawl reads it.
static USES_SERVICE: LazyLock<bool> = LazyLock::new(|| match Path::new(LOCAL_POLICY).exists() {
    true => is_service_policy(Path::new(LOCAL_POLICY)),
    false => may_have_service_policy() || can_set_up_service(),
});

pub fn policy() -> &'static str {
    if *USES_SERVICE { SERVICE_POLICY } else { LOCAL_POLICY }
}

pub fn data() -> &'static str {
    if *USES_SERVICE { SERVICE_DATA } else { LOCAL_DATA }
}

/// Where `init` writes.
pub fn new_policy() -> &'static str {
    if can_set_up_service() { SERVICE_POLICY } else { LOCAL_POLICY }
}

/// The file need not exist yet.
pub fn is_service_policy(path: &Path) -> bool {
    let folder = || path.with_file_name(".").canonicalize().ok();
    path.ends_with(LOCAL_POLICY)
        && folder().is_some()
        && folder() == Path::new(SERVICE_FOLDER).canonicalize().ok()
}

/// A folder that this user may not look into is taken to hold one.
fn may_have_service_policy() -> bool {
    Path::new(SERVICE_POLICY).try_exists().unwrap_or(true)
}

/// The package is installed, has no policy yet, and this user may write one.
fn can_set_up_service() -> bool {
    !may_have_service_policy() && tempfile::tempfile_in(SERVICE_FOLDER).is_ok()
}
