//! The shipped `Keeper`, which the command, the std client and Python fetch through, on a simulated journal.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mannerly_core::fetch::Failure;
use mannerly_core::{Command, Flow, History, Outcome, Run, Standing};
use mannerly_std::journal::{Answered, Journal, Orders, Sending};
use mannerly_std::{Errand, Error, Exchange, Fetch, Keeper, Next, Options, PolicyFile, Validators};

use super::{Action, Driver, End, PATIENCE, Request};
use crate::computer::{Disk, now, reading};
use crate::world::{WITHDRAWN, World};

pub(crate) struct WithKeeper<'a> {
    world: &'a World,
    file: PolicyFile,
    journal: OnDisk,
    hosts: HashMap<&'a str, usize>,
    keeper: Option<Keeper>,
    fetches: Vec<Option<Fetching>>,
}

/// Like the command, this follows redirects by itself, so that each hop has its own validators.
struct Fetching {
    link: usize,
    redirects: u8,
    errand: Errand,
    exchange: Option<Exchange>,
    result: Option<Result<(), Error>>,
}

#[derive(Clone)]
struct OnDisk {
    disk: Arc<Mutex<Disk>>,
    resources: Arc<HashMap<String, usize>>,
}

fn url(world: &World, id: usize) -> String {
    format!("https://{}{}", world.origins[world.resources[id].origin].host, world.resources[id].path)
}

/// The `[[site]]` tables that give each site the terms that the world has for it.
fn site_tables(world: &World) -> String {
    let table = |site: &crate::world::Site| {
        let whole =
            |pattern: &str| format!("{}{pattern}", if pattern.starts_with('/') { "" } else { "https://" });
        let paths = Vec::from_iter(site.listed.split(' ').map(whole));
        let mut table = format!("[[site]]\nurl = 'https://www.{}/ok/'\n", site.name);
        table += &format!("paths = {paths:?}\nexclude = [{WITHDRAWN:?}]\n");
        table.extend(
            site.chain.map(|chain| format!("chain = '{}'\n", &world.sites[chain].name["chain:".len()..])),
        );
        table.extend(site.tightened.map(|(gap, most)| format!("interval = '{gap}ms'\nrequests = {most}\n")));
        table
    };
    world.sites.iter().filter(|site| !site.name.starts_with("chain:")).map(table).collect()
}

/// What an error means, unless it is the death of the process.
fn failure(error: Error) -> Option<Failure> {
    Some(match error {
        Error::Denied(denial) => Failure::Denied(denial),
        Error::NotYet { why, wait, .. } => Failure::NotYet { why, wait_ms: wait.as_millis() as u64 },
        Error::Failed { cause, .. } => Failure::Failed(cause),
        Error::Resolve(_) => Failure::Unresolved,
        Error::Storage(_) => return None,
        other => panic!("{other}"),
    })
}

impl<'a> WithKeeper<'a> {
    /// `policy` is the text of a policy without sites.
    pub fn new(world: &'a World, policy: &str, disk: Arc<Mutex<Disk>>) -> Self {
        let resources = Arc::new((0..world.resources.len()).map(|id| (url(world, id), id)).collect());
        let file = PolicyFile::parse(&format!("{policy}{}", site_tables(world)));
        Self {
            world,
            file: file.unwrap_or_else(|error| panic!("{error}")),
            journal: OnDisk { disk, resources },
            hosts: world.origins.iter().map(|origin| (origin.host.as_str(), origin.site)).collect(),
            keeper: None,
            fetches: (0..world.shops).map(|_| None).collect(),
        }
    }

    fn keeper(&self) -> &Keeper {
        self.keeper.as_ref().expect("the process has started")
    }

    fn fetching(&mut self, shop: usize) -> (&Keeper, &mut Fetching) {
        self.keeper.as_ref().zip(self.fetches[shop].as_mut()).expect("a fetch was started")
    }

    fn follow(&mut self, shop: usize, link: usize, (hop, redirects): (usize, u8)) {
        let etag = self.journal.disk.lock().unwrap().validators[hop].then(|| "\"1\"".to_owned());
        let fetch = Fetch::new(&url(self.world, hop))
            .owner(&self.world.sites[shop].name)
            .kind(self.world.resources[link].kind)
            .depth(self.world.resources[link].depth)
            .validators(Validators { etag, last_modified: None })
            .redirects(redirects)
            .without_following();
        let errand = self.keeper().errand(fetch).expect("the URL is well formed");
        self.fetches[shop] = Some(Fetching { link, redirects, errand, exchange: None, result: None });
    }
}

impl Driver for WithKeeper<'_> {
    fn restart(&mut self) {
        // A process that dies saves nothing on its way out.
        self.journal.disk.lock().unwrap().is_cut_off = true;
        self.keeper = None;
        self.fetches.fill_with(|| None);
        self.journal.disk.lock().unwrap().is_cut_off = false;
        let mut options = Options::default();
        options.journal = Some(Box::new(self.journal.clone()));
        options.simulated_clock = Some(reading);
        options.patience = Duration::from_millis(PATIENCE);
        self.keeper = Some(Keeper::new(self.file.clone(), options).expect("the policy was checked"));
    }

    fn read_clocks(&mut self) {
        self.standing(0);
    }

    fn begin_run(&mut self, shop: usize) -> Result<Run, Failure> {
        let begun = self.keeper().begin_run(&self.world.sites[shop].name);
        begun.map_err(|error| failure(error).unwrap_or(Failure::Unresolved))
    }

    fn command(&mut self, site: usize, command: Command) -> bool {
        let mut disk = self.journal.disk.lock().unwrap();
        match command {
            _ if disk.is_cut_off => return false,
            Command::OptOut | Command::OptIn => disk.orders[site].opted_out = command == Command::OptOut,
            Command::Release(hold) => disk.orders[site].released_hold = Some(hold),
            _ => {
                drop(disk);
                return self.keeper().end_run(&self.world.sites[site].name).is_ok();
            }
        }
        true
    }

    fn standing(&mut self, site: usize) -> Option<Standing> {
        self.keeper().standing(&self.world.sites[site].name).ok()
    }

    fn leave(&mut self, shop: usize) {
        // An error is the death of the process.
        let _ = self.keeper().leave(&self.world.sites[shop].name);
    }

    fn start(&mut self, shop: usize, link: usize) {
        self.follow(shop, link, (link, 0));
    }

    fn target(&self, shop: usize) -> Option<usize> {
        self.fetches[shop].as_ref().map(|fetching| self.hosts[fetching.errand.host()])
    }

    fn step(&mut self, shop: usize) -> Action {
        let resources = self.journal.resources.clone();
        let (keeper, fetching) = self.fetching(shop);
        let after = |time: Duration| now() + time.as_millis() as u64;
        let result = match fetching.result.take().ok_or_else(|| keeper.step(&mut fetching.errand)) {
            Ok(result) => result,
            Err(Err(error)) => Err(error),
            Err(Ok(Next::Resolve)) => return Action::Resolve,
            Err(Ok(Next::Wait(wait, _))) => return Action::Sleep { until: after(wait) },
            Err(Ok(Next::Send(exchange))) => {
                let exchange = fetching.exchange.insert(exchange);
                return Action::Send(Request {
                    resource: resources[exchange.url()],
                    address: exchange.address(),
                    is_conditional: exchange.is_conditional(),
                    send_by: after(exchange.send_within()),
                    deadline: after(exchange.time_left()),
                    byte_allowance: exchange.byte_allowance(),
                });
            }
        };
        match result.map_err(failure) {
            Ok(()) => Action::Done(Ok(())),
            Err(Some(failure)) => Action::Done(Err(failure)),
            Err(None) => Action::Sleep { until: u64::MAX },
        }
    }

    fn resolved(&mut self, shop: usize, addresses: &[IpAddr]) {
        self.fetching(shop).1.errand.set_addresses(Ok(addresses.to_vec()));
    }

    fn head(&mut self, shop: usize, status: u16, headers: &[(&str, &[u8])]) -> Flow {
        let (keeper, fetching) = self.fetching(shop);
        keeper.head(fetching.exchange.as_mut().expect("a request is out"), status, headers.iter().copied())
    }

    fn body(&mut self, shop: usize, wire: u64, piece: &'static str) -> Flow {
        let exchange = self.fetching(shop).1.exchange.as_mut().expect("a request is out");
        match exchange.wire(wire as usize) {
            Flow::Continue => exchange.body(piece.as_bytes()),
            Flow::Stop => Flow::Stop,
        }
    }

    fn finish(&mut self, shop: usize, end: End, _: Option<usize>) {
        let OnDisk { disk, resources } = self.journal.clone();
        let (keeper, fetching) = self.fetching(shop);
        let end = match end {
            End::Complete => mannerly_std::End::Complete,
            End::Broken => mannerly_std::End::Broken("broken".into()),
            End::NoConnection => mannerly_std::End::NoConnection("no route".into()),
        };
        let exchange = fetching.exchange.take().expect("a request is out");
        let result = keeper.finish(exchange, &mut fetching.errand, end);
        let wanted = resources[fetching.errand.url()];
        if let Ok(Some(Outcome::Redirect(_))) = result {
            let (link, redirects) = (fetching.link, fetching.redirects + 1);
            return self.follow(shop, link, (wanted, redirects));
        }
        disk.lock().unwrap().validators[wanted] |= matches!(result, Ok(Some(Outcome::Usable)));
        fetching.result = result.transpose().map(|result| result.map(drop));
    }

    fn drop_fetch(&mut self, shop: usize, _: bool) {
        self.fetches[shop] = None;
    }
}

impl Journal for OnDisk {
    fn last_saved_at(&mut self) -> io::Result<Option<u64>> {
        Ok(None)
    }

    fn record(&mut self, site: &str) -> io::Result<Option<Vec<u8>>> {
        let disk = self.disk.lock().unwrap();
        Ok(disk.record(disk.places[site]).map(<[u8]>::to_vec))
    }

    fn save(&mut self, site: &str, record: &[u8], _: Option<u64>) -> io::Result<bool> {
        let is_saved = self.disk.lock().unwrap().save(site, record);
        if is_saved { Ok(true) } else { Err(io::Error::other("the process died")) }
    }

    fn orders(&mut self, site: &str) -> io::Result<Orders> {
        let disk = self.disk.lock().unwrap();
        Ok(disk.orders[disk.places[site]].clone())
    }

    fn history(&mut self, url: &str) -> io::Result<History> {
        Ok(self.disk.lock().unwrap().histories[self.resources[url]])
    }

    fn sending(&mut self, request: &Sending<'_>) -> io::Result<Option<u64>> {
        self.disk.lock().unwrap().write_receipt(self.resources[request.url], request.run, request.history);
        Ok(Some(0))
    }

    fn answered(&mut self, _: u64, answer: &Answered<'_>) -> io::Result<()> {
        if let Some((url, history)) = answer.history {
            self.disk.lock().unwrap().histories[self.resources[url]] = history;
        }
        Ok(())
    }
}
