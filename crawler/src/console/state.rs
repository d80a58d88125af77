//! What every handler of the console is given.

use std::path::PathBuf;
use std::sync::Arc;

use super::guard::Guard;
use super::notices::Notices;
use crate::admin::Admin;

pub struct Console {
    pub admin: Arc<Admin>,
    pub guard: Arc<Guard>,
    pub notices: Arc<Notices>,
    /// The file of exchange rates.
    pub rates: Option<PathBuf>,
}

pub type Shared = axum::extract::State<Arc<Console>>;
