//! Posts the policy's alerts while a crawl runs. Each webhook has a thread, so none can delay the crawl or another.

mod rules;
mod webhook;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use mannerly_std::PolicyFile;
use mannerly_store::Database;
use webhook::Webhook;

use crate::admin::Admin;
use crate::output::{note, one_line};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);
/// After the crawl, the last alerts are waited for while they make progress this often, and at most for `LAST_WAIT`.
const PATIENCE: Duration = Duration::from_secs(3);
const LAST_WAIT: Duration = Duration::from_secs(30);

/// Sends alerts until it is dropped, and then tries once more.
pub struct Alerts {
    database: Database,
    sender: String,
    /// Dropping these tells the threads that the crawl has ended.
    running: Vec<mpsc::Sender<()>>,
    progress: Receiver<()>,
}

impl Alerts {
    /// Call this before the crawl, so that a new webhook misses none of its changes.
    pub fn start(database: &Database, policy: &PolicyFile) -> anyhow::Result<Self> {
        let mut by_webhook = BTreeMap::<_, Vec<_>>::new();
        for (number, rule) in (1..).zip(policy.alerts()) {
            by_webhook.entry(&rule.webhook).or_default().push((number, rule.clone()));
        }
        let (report, progress) = mpsc::sync_channel(1);
        let (sender, mut running, mut admin) = (uuid::Uuid::new_v4().to_string(), Vec::new(), None);
        for (url, rules) in by_webhook {
            let admin = admin.get_or_insert_with(|| {
                Arc::new(Admin { database: database.clone(), policy: Some(policy.clone()) })
            });
            let webhook = Webhook::new(admin.clone(), url, rules, &sender)?;
            let ((is_running, ended), report) = (mpsc::channel(), report.clone());
            running.push(is_running);
            thread::Builder::new().spawn(move || serve(&webhook, &ended, &report))?;
        }
        Ok(Self { database: database.clone(), sender, running, progress })
    }
}

impl Drop for Alerts {
    fn drop(&mut self) {
        if std::mem::take(&mut self.running).is_empty() {
            return;
        }
        let (start, mut waited) = (Instant::now(), Ok(()));
        while waited.is_ok() && start.elapsed() < LAST_WAIT {
            waited = self.progress.recv_timeout(PATIENCE);
        }
        if waited != Err(RecvTimeoutError::Disconnected) {
            note("warning: a webhook is slow, so the alerts that are left wait for the next crawl");
        }
        // Otherwise the other workers only wait a little longer.
        let _ = self.database.release_webhooks(&self.sender);
    }
}

fn serve(webhook: &Webhook, ended: &Receiver<()>, report: &SyncSender<()>) {
    let progress = || report.try_send(()) != Err(mpsc::TrySendError::Disconnected(()));
    let mut failures = 0;
    loop {
        let (start, is_last) = (Instant::now(), ended.try_recv() == Err(TryRecvError::Disconnected));
        let delivered = webhook.deliver(&progress);
        if let Err(error) = &delivered
            && (failures == 0 || is_last)
        {
            let host = webhook.url.host_str().unwrap_or_default();
            note(format_args!("warning: alerts to {host} will be sent later: {}", one_line(error)));
        }
        if is_last {
            return;
        }
        failures = if delivered.is_ok() { 0 } else { failures + 1 };
        // With many sites, a round that finds nothing still takes a while.
        let rest = (start.elapsed() * 10).min(Duration::from_secs(30));
        let _ = ended.recv_timeout(pause(failures).max(rest));
    }
}

/// It doubles with each failure in a row.
fn pause(failures: u32) -> Duration {
    SHORTEST_PAUSE.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_ten_minutes() {
        assert_eq!(
            [0, 1, 2, 9, 10, 5000].map(|failures| pause(failures).as_secs()),
            [1, 2, 4, 512, 600, 600]
        );
    }
}
