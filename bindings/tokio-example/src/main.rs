//! The bare core inside a tokio and reqwest fetcher. All URLs are fetched at once, and the gate
//! makes each wait its turn.
//!
//! ```text
//! mannerly policy export > policy.bin
//! cargo run -- [--allow-private] [--resolve HOST:IP]... policy.bin URL...
//! ```
//!
//! The URLs must belong to the policy's sites. State is kept in memory; `mannerly_core::guide` shows
//! how to save it.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use mannerly_core::fetch::{Fetch, FixedLink, Known, Link as _, Step};
use mannerly_core::policy::{Conditional, Export};
use mannerly_core::robots::Compiler;
use mannerly_core::store::FixedStore;
use mannerly_core::{Ending, Flow, Gate, Head, History, Now, Outcome, Permit, Policy, Url};

type Link = FixedLink<'static, 2048>;

struct Fetcher {
    state: Mutex<State>,
    export: Export<'static>,
    policy: Policy,
    pinned: Vec<(String, IpAddr)>,
    started: Instant,
}

struct State {
    gate: Gate<FixedStore<16, 32, 65536>>,
    histories: HashMap<String, History>,
}

#[derive(Default)]
struct Answer {
    body: Vec<u8>,
    location: Option<Link>,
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

    fn link(&self, base: Option<&Url<'_>>, text: &[u8]) -> Option<Link> {
        let mut link = Link::default();
        link.set(base, text)?;
        link.site = self.export.site_of(&link.url())?.name;
        Some(link)
    }

    async fn fetch(&self, url: &str) -> Result<(Outcome, Vec<u8>)> {
        let mut fetch =
            Fetch::new(self.link(None, url.as_bytes()).context("not a URL of the policy's sites")?);
        let mut body = Vec::new();
        loop {
            let url = fetch.wanted().as_str().to_owned();
            let step = self.with(|State { gate, histories }, now| {
                let history = histories.get(&url).copied().unwrap_or_default();
                let step = gate.step(now, &mut fetch, Known::new(history, false));
                if let Step::Send(permit) = &step {
                    histories.extend(permit.history().map(|history| (url.clone(), history)));
                }
                step
            });
            match step {
                Step::Load(name) => {
                    let terms =
                        self.export.sites().find(|site| site.name == &*name).unwrap_or_default().terms;
                    self.with(|state, now| state.gate.load(now, &name, None, &terms))?;
                }
                Step::Resolve => {
                    let addresses = self.resolve(fetch.host()).await;
                    self.with(|state, now| state.gate.resolved(now, &mut fetch, &addresses));
                }
                Step::Save => bail!("nothing is saved"),
                Step::Sleep(wait) => tokio::time::sleep(self.until(wait.until_ms)).await,
                Step::Send(permit) => body = self.exchange(&mut fetch, permit, url).await,
                Step::Done(result) => return Ok((result?, body)),
            }
        }
    }

    async fn resolve(&self, host: &str) -> Vec<IpAddr> {
        let pinned = Vec::from_iter(self.pinned.iter().filter(|pin| pin.0 == host).map(|pin| pin.1));
        if !pinned.is_empty() {
            return pinned;
        }
        let found = tokio::net::lookup_host(format!("{host}:0")).await;
        found.into_iter().flatten().map(|socket| socket.ip()).collect()
    }

    async fn exchange(&self, fetch: &mut Fetch<Link>, mut permit: Permit, wanted: String) -> Vec<u8> {
        let (mut answer, mut buffer) = (Answer::default(), vec![0; 16 * 1024]);
        let ending = match self.send(fetch.request_url(&permit), &mut permit, &mut answer).await {
            Err(error) if error.is_connect() => Ending::NoConnection,
            Err(_) => Ending::Broken,
            Ok(()) if permit.is_robots() => {
                let mut compiler = Compiler::new(self.policy.agent(), &mut buffer);
                compiler.push(&answer.body);
                Ending::Robots(compiler.finish())
            }
            Ok(()) => Ending::Complete,
        };
        self.with(|State { gate, histories }, now| {
            let report = gate.report(now, fetch, permit, ending, answer.location);
            histories.extend(report.history.map(|history| (wanted, history)));
        });
        answer.body
    }

    async fn send(&self, url: Url<'_>, permit: &mut Permit, answer: &mut Answer) -> reqwest::Result<()> {
        // A client of its own pins the address, and has no pooled connection to retry on.
        let client = reqwest::Client::builder()
            .resolve(url.host(), SocketAddr::new(permit.address(), 0))
            .user_agent(self.policy.user_agent())
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_proxy()
            .connect_timeout(self.until(permit.send_by_ms()))
            .build()?;
        let scheme = if url.is_https() { "https" } else { "http" };
        let request = client.get(format!("{scheme}://{}:{}{}", url.host(), url.port(), url.path()));
        let mut response = request.timeout(self.until(permit.deadline_ms())).send().await?;

        let mut head = Head::new(response.status().as_u16());
        response.headers().iter().for_each(|(name, value)| head.header(name.as_str(), value.as_bytes()));
        answer.location =
            response.headers().get("location").and_then(|to| self.link(Some(&url), to.as_bytes()));
        let mut flow = self.with(|state, now| state.gate.head(now, permit, &head));
        while flow == Flow::Continue
            && let Some(piece) = response.chunk().await?
        {
            // No compression is asked for. The gate fails a body that is compressed all the same.
            _ = permit.wire(self.elapsed_ms(), piece.len());
            flow = permit.body(&piece);
            answer.body.extend_from_slice(&piece);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let (mut arguments, mut pinned) = (std::env::args().skip(1).peekable(), Vec::new());
    let allow_private = arguments.next_if_eq("--allow-private").is_some();
    while let Some(pin) = arguments.next_if_eq("--resolve").and_then(|_| arguments.next()) {
        let (host, address) = pin.split_once(':').context("--resolve takes HOST:IP")?;
        pinned.push((host.to_owned(), address.parse()?));
    }
    let export = Export::parse(std::fs::read(arguments.next().context("usage: POLICY URL...")?)?.leak())?;
    let policy = export.policy()?;
    let mut limits = export.sites().filter_map(|site| site.terms.limits).chain([policy.limits.clone()]);
    ensure!(limits.all(|set| set.conditional == Conditional::Optional), "cannot enforce revisit.conditional");

    let (started, mut gate) = (Instant::now(), Gate::new(Now::new(0), policy.clone(), FixedStore::new())?);
    gate.danger_without_saving();
    if allow_private {
        gate.danger_allow_private();
    }
    let state = Mutex::new(State { gate, histories: HashMap::new() });
    let fetcher = Arc::new(Fetcher { state, export, policy, pinned, started });

    // Fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring builds quickly, with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut tasks = tokio::task::JoinSet::new();
        for url in arguments {
            let fetcher = Arc::clone(&fetcher);
            tasks.spawn(async move {
                match fetcher.fetch(&url).await {
                    Ok((outcome, body)) => println!("{outcome:?}, {} bytes\t{url}", body.len()),
                    Err(error) => println!("{error}\t{url}"),
                }
            });
        }
        tasks.join_all().await;
    });
    Ok(())
}
