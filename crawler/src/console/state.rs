//! What every handler of the console is given.

use std::sync::{Arc, Mutex};

use super::guard::Guard;
use crate::admin::Admin;

pub struct Console {
    pub admin: Admin,
    pub guard: Guard,
    /// What the last action did, for the page that follows it.
    pub notice: Mutex<Option<String>>,
}

pub type Shared = axum::extract::State<Arc<Console>>;
