//! Notices when a command that stays running should read its policy or its lists of sites again.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use mannerly_std::PolicyFile;

use super::args::PolicyArgs;
use crate::output::{note, one_line};

/// How often [`Reload::poll`] should be called.
pub const POLL: Duration = Duration::from_millis(200);
/// A list that has changed must stay as it is for this long, so that it is not read half written.
const SETTLE: Duration = Duration::from_secs(2);

/// When each list was changed, and its length.
type Stamps = Vec<Option<(SystemTime, u64)>>;

pub struct Reload<'a> {
    args: &'a PolicyArgs,
    /// The policy in force, without the sites of any list.
    policy: Option<PolicyFile>,
    given_lists: &'a [PathBuf],
    hung_up: Arc<AtomicBool>,
    stamps: Stamps,
    changed_at: Option<Instant>,
}

impl<'a> Reload<'a> {
    /// From here on, SIGHUP no longer ends the process.
    pub fn new(args: &'a PolicyArgs, policy: Option<PolicyFile>, given_lists: &'a [PathBuf]) -> Result<Self> {
        let hung_up = Arc::<AtomicBool>::default();
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, hung_up.clone())?;
        let mut reload = Self { args, policy, given_lists, hung_up, stamps: Vec::new(), changed_at: None };
        reload.stamps = reload.read_stamps();
        Ok(reload)
    }

    /// The policy to start over with, which lacks the sites of its lists. After SIGHUP it comes from the file.
    /// After a list has changed it is the one in force, because the file may be half edited.
    pub fn poll(&mut self) -> Option<Result<PolicyFile>> {
        let stamps = self.read_stamps();
        if std::mem::replace(&mut self.stamps, stamps) != self.stamps {
            self.changed_at = Some(Instant::now());
        }
        if self.hung_up.swap(false, Ordering::Relaxed) {
            return Some(self.args.load().inspect(|_| self.changed_at = None));
        }
        self.changed_at.take_if(|at| at.elapsed() >= SETTLE)?;
        self.policy.clone().map(Ok)
    }

    /// Notes that a policy from [`poll`](Self::poll) is now in force.
    pub fn accept(&mut self, policy: PolicyFile, sites: usize) {
        let earlier = self.policy.replace(policy);
        if earlier.iter().map(lists).ne(self.policy.iter().map(lists)) {
            self.stamps = self.read_stamps();
        }
        note(format_args!("Reloaded, with {}.", crate::words::count(sites as u64, "site")));
    }

    fn read_stamps(&self) -> Stamps {
        let stamp = |list: &PathBuf| {
            let file = list.metadata().ok().filter(std::fs::Metadata::is_file)?;
            Some((file.modified().ok()?, file.len()))
        };
        self.given_lists.iter().chain(self.policy.iter().flat_map(lists)).map(stamp).collect()
    }
}

fn lists(policy: &PolicyFile) -> &[PathBuf] {
    &policy.job().site_lists
}

pub fn report_failure(error: &anyhow::Error) {
    note(format_args!("error: not reloaded, so the old policy and sites stay: {}", one_line(error)));
}
