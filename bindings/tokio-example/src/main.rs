//! The bare core inside a tokio and reqwest fetcher. All URLs are fetched at once, and the gate
//! makes each wait its turn.
//!
//! ```text
//! mannerly policy export > policy.bin
//! cargo run -- [--allow-private] policy.bin URL...
//! ```
//!
//! The URLs must belong to the policy's sites. State is kept in memory; `mannerly_core::guide` shows
//! how to save it.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use mannerly_core::policy::{Conditional, Export};
use mannerly_core::robots::Compiler;
use mannerly_core::store::FixedStore;
use mannerly_core::{
    Decision, Denial, Ending, Flow, Gate, Head, History, Hop, Now, Outcome, Permit, Policy, Request,
};
use reqwest::Url;

const PATIENCE: Duration = Duration::from_secs(300);

struct Fetcher {
    state: Mutex<State>,
    export: Export<'static>,
    policy: Policy,
    started: Instant,
}

struct State {
    gate: Gate<FixedStore<16, 32, 65536>>,
    histories: HashMap<Url, History>,
}

impl Fetcher {
    /// The lock is never held across an `await`, and the clock is read under it.
    fn with<T>(&self, call: impl FnOnce(&mut State, Now) -> T) -> T {
        let mut state = self.state.lock().expect("the gate does not panic");
        let now = Now::new(self.elapsed_ms());
        let wall = SystemTime::UNIX_EPOCH.elapsed();
        call(&mut state, wall.map_or(now, |wall| now.with_wall(wall.as_millis() as u64)))
    }

    fn elapsed_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn until(&self, monotonic_ms: u64) -> Duration {
        Duration::from_millis(monotonic_ms).saturating_sub(self.started.elapsed())
    }

    async fn fetch(&self, url: &Url, owner: Option<&str>, hop: Option<Hop>) -> Result<(Outcome, Vec<u8>)> {
        let parts = mannerly_core::Url::parse(url.as_str()).ok_or(Denial::BadUrl)?;
        let site = self.export.site_of(&parts).context("not one of the policy's sites")?.name;
        let owner = owner.unwrap_or(site);
        let request = Request::new(site, parts).owner(owner);
        let mut request = hop.map_or(request, |hop| request.after(hop));
        loop {
            let decision = self.with(|state, now| {
                let history = state.histories.get(url).copied().unwrap_or_default();
                let decision = state.gate.ask(now, &request.history(history));
                if let Decision::Go(permit) = &decision {
                    state.histories.extend(permit.history().map(|history| (url.clone(), history)));
                }
                decision
            });
            match decision {
                Decision::Admit | Decision::Save => bail!("every site is admitted, and nothing is saved"),
                Decision::Deny(denial) => bail!(denial),
                Decision::Resolve => {
                    let found =
                        tokio::net::lookup_host(format!("{}:{}", parts.host(), parts.port())).await?.next();
                    request = request.address(found.context("the host has no address")?.ip());
                }
                Decision::Wait(wait) => {
                    ensure!(self.until(wait.until_ms) <= PATIENCE, wait.why);
                    tokio::time::sleep(self.until(wait.until_ms)).await;
                }
                Decision::Go(permit) => match self.follow(url, owner, permit).await? {
                    (Outcome::Later(_), _) => {}
                    done => return Ok(done),
                },
                // Whatever becomes of it, the gate knows, and the next answer says.
                Decision::Robots(permit) if permit.path(&parts) != parts.path() || hop.is_none() => {
                    _ = self.follow(&url.join(permit.path(&parts))?, owner, permit).await;
                }
                // This call is itself following a redirect of robots.txt.
                Decision::Robots(permit) => return self.follow(url, owner, permit).await,
            }
        }
    }

    /// Uses a permit, and asks about the redirect if the answer is one.
    async fn follow(&self, url: &Url, owner: &str, mut permit: Permit) -> Result<(Outcome, Vec<u8>)> {
        let (mut body, mut location) = (Vec::new(), None);
        let sent = self.send(url, &mut permit, &mut body, &mut location).await;
        let mut buffer = vec![0; 16 * 1024];
        let ending = match sent {
            Err(_) => Ending::Broken,
            Ok(()) if permit.is_robots() => {
                let mut compiler = Compiler::new(self.policy.agent(), &mut buffer);
                compiler.push(&body);
                Ending::Robots(compiler.finish())
            }
            Ok(()) => Ending::Complete,
        };
        match self.with(|state, now| state.gate.finish(now, permit, ending)) {
            Outcome::Redirect(hop) => {
                let followed = match location {
                    Some(next) => Box::pin(self.fetch(&next, Some(owner), Some(hop))).await,
                    None => Err(Denial::BadUrl.into()),
                };
                followed.inspect_err(|_| self.with(|state, now| state.gate.abandon(now, hop)))
            }
            Outcome::Failed(cause) => bail!(cause),
            outcome => Ok((outcome, body)),
        }
    }

    async fn send(
        &self,
        url: &Url,
        permit: &mut Permit,
        body: &mut Vec<u8>,
        location: &mut Option<Url>,
    ) -> Result<()> {
        // A client of its own pins the address, and has no pooled connection to retry on.
        let client = reqwest::Client::builder()
            .resolve(url.host_str().unwrap_or_default(), SocketAddr::new(permit.address(), 0))
            .user_agent(self.policy.user_agent())
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_proxy()
            .connect_timeout(self.until(permit.send_by_ms()))
            .build()?;
        let mut response = client.get(url.clone()).timeout(self.until(permit.deadline_ms())).send().await?;

        let mut head = Head::new(response.status().as_u16());
        response.headers().iter().for_each(|(name, value)| head.header(name.as_str(), value.as_bytes()));
        *location = response.headers().get("location").and_then(|to| url.join(to.to_str().ok()?).ok());
        let mut flow = self.with(|state, now| state.gate.head(now, permit, &head));
        while flow == Flow::Continue
            && let Some(piece) = response.chunk().await?
        {
            // No compression is asked for, so wire and body are the same.
            _ = permit.wire(self.elapsed_ms(), piece.len());
            flow = permit.body(&piece);
            body.extend_from_slice(&piece);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    let allow_private = arguments.next_if_eq("--allow-private").is_some();
    let export = Export::parse(std::fs::read(arguments.next().context("usage: POLICY URL...")?)?.leak())?;
    let policy = export.policy()?;
    let mut limits = export.sites().filter_map(|site| site.terms.limits).chain([policy.limits.clone()]);
    ensure!(limits.all(|set| set.conditional == Conditional::Optional), "cannot enforce revisit.conditional");

    let (started, now) = (Instant::now(), Now::new(0));
    let mut gate = Gate::new(now, policy.clone(), FixedStore::new())?;
    gate.danger_without_saving();
    if allow_private {
        gate.danger_allow_private();
    }
    for site in export.sites() {
        gate.admit(now, site.name, None, &site.terms)?;
        if !site.terms.chain.is_empty() {
            gate.admit(now, site.terms.chain, None, &Default::default())?;
        }
    }
    let state = Mutex::new(State { gate, histories: HashMap::new() });
    let fetcher = Arc::new(Fetcher { state, export, policy, started });

    // Fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring builds quickly, with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut tasks = tokio::task::JoinSet::new();
        for text in arguments {
            let (url, fetcher) = (Url::parse(&text)?, Arc::clone(&fetcher));
            tasks.spawn(async move {
                match fetcher.fetch(&url, None, None).await {
                    Ok((outcome, body)) => println!("{outcome:?}, {} bytes\t{url}", body.len()),
                    Err(error) => println!("{error}\t{url}"),
                }
            });
        }
        tasks.join_all().await;
        Ok(())
    })
}
