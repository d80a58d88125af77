//! Serves one webhook. It reads the change log itself, so what is not yet delivered needs no queue.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use mannerly_policy::Alert;
use mannerly_store::catalog::offers::short_key;
use mannerly_store::catalog::webhooks::Served;
use serde_json::Value;
use ureq::tls::TlsConfig;
use url::Url;

use super::rules;
use crate::admin::Admin;

/// Well within the time for which a worker of a fleet may send.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Webhook {
    admin: Arc<Admin>,
    pub url: Url,
    /// The address may hold a secret, so only this checksum of it is stored.
    name: String,
    sender: String,
    rules: Vec<(usize, Alert)>,
    agent: ureq::Agent,
}

/// Is told of each step forward, and says whether to go on.
pub type Progress<'a> = &'a dyn Fn() -> bool;

impl Webhook {
    pub fn new(
        admin: Arc<Admin>,
        url: &Url,
        rules: Vec<(usize, Alert)>,
        sender: &str,
    ) -> anyhow::Result<Self> {
        let name = short_key(&[url.as_str()]);
        admin.database.add_webhook(&name)?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but cross-compiles easily for a Pi"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .user_agent(concat!("mannerly/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            // A redirect would turn the POST into a GET, and lose the alert.
            .max_redirects(0)
            .proxy(None);
        Ok(Self {
            admin,
            url: url.clone(),
            name,
            sender: sender.to_owned(),
            rules,
            agent: config.build().into(),
        })
    }

    /// Posts the alerts that are due, in order, and stops at the first that fails.
    pub fn deliver(&self, progress: Progress<'_>) -> anyhow::Result<()> {
        let database = &self.admin.database;
        let Some(mut served) = database.webhook(&self.name)? else { return Ok(()) };
        if self.rules.iter().any(|(_, rule)| rule.review) && !self.deliver_cases(&mut served, progress)? {
            return Ok(());
        }
        if self.rules.iter().any(|(_, rule)| rule.watches_offers()) {
            return self.deliver_changes(&mut served, progress);
        }
        self.pass(&mut served, database.latest_change()?)
    }

    /// Says whether it got to the end.
    fn deliver_cases(&self, served: &mut Served, progress: Progress<'_>) -> anyhow::Result<bool> {
        let cases = self.admin.cases()?;
        let mut told: BTreeSet<String> = serde_json::from_str(&served.cases)?;
        let open: BTreeSet<_> = cases.iter().map(|case| &case.id).collect();
        told.retain(|id| open.contains(id));
        for case in &cases {
            let alerts: Vec<_> = self.rules.iter().filter_map(|rule| rules::of_case(rule, case)).collect();
            if !alerts.is_empty() && told.insert(case.id.clone()) {
                if !progress() || !self.post(served, &alerts)? {
                    return Ok(false);
                }
                served.cases = serde_json::to_string(&told)?;
                self.admin.database.save_webhook(&self.name, served)?;
            }
        }
        Ok(progress())
    }

    fn deliver_changes(&self, served: &mut Served, progress: Progress<'_>) -> anyhow::Result<()> {
        let mut log = self.admin.changes(&served.last_change.to_string(), 0)?;
        while progress()
            && let Some(page) = log.read(500)?
        {
            for shown in &page {
                let alerts: Vec<_> =
                    self.rules.iter().flat_map(|rule| rules::of_change(rule, shown)).collect();
                if !alerts.is_empty() {
                    if !progress() || !self.post(served, &alerts)? {
                        return Ok(());
                    }
                    self.pass(served, shown.change.id)?;
                }
            }
            self.pass(served, log.cursor)?;
        }
        Ok(())
    }

    fn pass(&self, served: &mut Served, change: u64) -> anyhow::Result<()> {
        if change > served.last_change {
            served.last_change = change;
            self.admin.database.save_webhook(&self.name, served)?;
        }
        Ok(())
    }

    /// Says no if another worker of the fleet is sending, or has sent since `served` was read.
    fn post(&self, served: &Served, alerts: &[Value]) -> anyhow::Result<bool> {
        let database = &self.admin.database;
        for alert in alerts {
            if !database.claim_webhook(&self.name, &self.sender)?
                || database.webhook(&self.name)?.as_ref() != Some(served)
            {
                return Ok(false);
            }
            let request = self.agent.post(self.url.as_str()).content_type("application/json");
            let status = request.send(alert.to_string())?.status();
            ensure!(status.is_success(), "it answered {status}");
        }
        Ok(true)
    }
}
