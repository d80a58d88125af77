//! Reads each shop's feed when the gate says that it is due, and carries out the operator's commands.

use embassy_time::{Duration, Instant};
use heapless::Vec;
use mannerly_core::policy::{Bundle, Export};
use mannerly_core::store::FixedStore;
use mannerly_core::{Command, Delay, Kind, Now, Refusal, Standing};
use mannerly_embedded::{Body, Error, Fetch, Fetched};
use mannerly_prices::Reader;

use crate::board::{self, flash::Partition};
use crate::clock;
use crate::network::{self, Network};
use crate::prices::{Prices, State};

const SITES: usize = Bundle::MOST_SITES;
const RULE_BYTES: usize = 2048;
/// For the name of a site and of its origin, and the notes on its robots.txt.
const NAME_BYTES: usize = 64;
/// When to ask the gate again after an error that brings no wait with it.
const AFTER_AN_ERROR: Duration = Duration::from_secs(3600);

pub type Store = FixedStore<SITES, SITES, { SITES * (RULE_BYTES + NAME_BYTES) }>;
pub type Memory = mannerly_embedded::Memory<RULE_BYTES>;
type Client = mannerly_embedded::Client<'static, fn() -> Now, Partition, &'static mut Store>;

/// A site or a chain.
pub struct Shop {
    pub name: &'static str,
    /// Empty for a chain, and for a site that only hosts another's feed.
    feed: &'static str,
    /// What came of the last visit since the board started.
    pub news: Option<&'static str>,
    not_before: Instant,
}

pub struct Shops {
    client: Client,
    pub list: Vec<Shop, { 2 * SITES }>,
    pub prices: Prices,
    /// The fetch that waits out a gap, with its shop's place in the list.
    under_way: Option<(usize, Fetch<'static>)>,
}

impl Shops {
    /// Call it once the clock is set, so that the time that the board was off counts.
    pub fn open(
        export: Export<'static>,
        (store, memory): (&'static mut Store, &'static mut Memory),
        flash: Partition,
        prices: Prices,
    ) -> Self {
        let mut client =
            Client::new(export, clock::now, flash, store, memory).unwrap_or_else(|error| board::halt(error));
        if cfg!(feature = "danger-allow-private") {
            println!("this is a test build: shops may have private addresses");
            client.danger_allow_private();
        }
        let mut list = Vec::<Shop, _>::new();
        let chains = export.sites().map(|site| (site.terms.chain, "")).filter(|(name, _)| !name.is_empty());
        for (name, feed) in export.sites().map(|site| (site.name, site.feed)).chain(chains) {
            if list.iter().all(|shop| shop.name != name) {
                let _ = list.push(Shop { name, feed, news: None, not_before: Instant::MIN });
            }
        }
        Self { client, list, prices, under_way: None }
    }

    pub fn standing(&mut self, shop: usize) -> Result<Standing, Error> {
        self.client.standing(self.list[shop].name)
    }

    /// When a shop's feed is due; `None` while only the operator can change that.
    pub fn due_at(&mut self, shop: usize) -> Option<Instant> {
        let Shop { feed, not_before, .. } = self.list[shop];
        match self.standing(shop).map(|standing| standing.refusal) {
            _ if feed.is_empty() => None,
            Ok(Some(Refusal::Deny(_))) => None,
            Ok(Some(Refusal::Wait(wait))) => Some(Instant::from_millis(wait.until_ms).max(not_before)),
            // The visit reports an error.
            Ok(None) | Err(_) => Some(not_before),
        }
    }

    /// When which shop is to be visited next.
    pub fn next_visit(&mut self) -> Option<(Instant, usize)> {
        match self.under_way {
            Some((shop, _)) => Some((self.list[shop].not_before, shop)),
            None => (0..self.list.len()).filter_map(|shop| Some((self.due_at(shop)?, shop))).min(),
        }
    }

    pub fn is_in_a_gap(&self) -> bool {
        self.under_way.is_some()
    }

    /// Says whether it changed anything.
    pub fn command(&mut self, shop: usize, command: Command) -> Result<bool, Error> {
        let name = self.list[shop].name;
        let stops = |standing: Standing| (standing.hold, standing.opted_out_since);
        let before = self.standing(shop).map(stops)?;
        self.client.command(name, command)?;
        if command == Command::OptOut {
            self.prices.note(name, &|_| State::Withdrawn, unix_seconds(), 0);
        }
        Ok(self.standing(shop).map(stops)? != before)
    }

    /// Sends what the gate permits now.
    pub async fn visit(&mut self, shop: usize, network: &mut Network) {
        network.problem = None;
        let result = match self.begin(shop) {
            Ok(()) => self.read_feed(network).await,
            Err(error) => Err(error),
        };
        let Shop { name, news, not_before, .. } = &mut self.list[shop];
        let outcome = match result {
            Ok(outcome) => Some(outcome),
            Err(Error::NotYet { sleep_ms, why, .. }) => {
                *not_before = Instant::now().saturating_add(Duration::from_millis(sleep_ms));
                match why {
                    Delay::Gap | Delay::BlockGap | Delay::GlobalGap if network.problem.is_none() => return,
                    Delay::Unreachable => None,
                    _ => Some(why.name()),
                }
            }
            Err(Error::Denied(denial)) => Some(denial.name()),
            Err(Error::Failed(cause)) => Some(cause.name()),
            Err(Error::Unresolved) => Some(network::NO_ADDRESS),
            Err(Error::UnknownSite) => Some("it redirects to a site that is not in the policy"),
            Err(Error::BadUrl) => Some("an address is malformed or too long"),
            Err(Error::FlashFull) => Some("the flash has no room for one more site or address"),
            Err(error) => board::halt(error),
        };
        // During a wait that is no gap, the other shops have their turn.
        let was_in_run = self.under_way.take().is_some();
        if let Some(outcome) = network.problem.or(outcome) {
            println!("{name}: {outcome}");
            *news = Some(outcome);
        }
        if !matches!(result, Err(Error::NotYet { .. })) {
            if was_in_run && let Err(error @ Error::Flash) = self.client.command(name, Command::EndRun) {
                board::halt(error);
            }
            let wait = match self.client.standing(name) {
                Ok(Standing { retry_in_ms: Some(ms), .. }) => Duration::from_millis(ms),
                Ok(Standing { refusal: None, .. }) | Err(_) if result.is_err() => AFTER_AN_ERROR,
                _ => Duration::MIN,
            };
            *not_before = Instant::now() + wait;
        }
    }

    fn begin(&mut self, shop: usize) -> Result<(), Error> {
        let Shop { name, feed, .. } = self.list[shop];
        if self.under_way.is_none() {
            let fetch = Fetch::new(feed)?.owner(name).kind(Kind::Feed).conditional();
            let needs_whole = self.prices.needs_whole_feed(name, unix_seconds());
            self.client.begin_run(name)?;
            self.under_way = Some((shop, if needs_whole { fetch.whole_body() } else { fetch }));
        }
        Ok(())
    }

    async fn read_feed(&mut self, network: &mut Network) -> Result<&'static str, Error> {
        let Self { client, list, prices, under_way } = self;
        let Some((shop, fetch)) = under_way else { return Err(Error::UnknownSite) };
        let Shop { name, feed, .. } = list[*shop];
        let ids = prices.ids(name);
        let (mut reader, mut outcome) = (None, "read");
        let mut on_body = |body: Body<'_>| match (body, &mut reader) {
            (Body::Start, _) if !ids.is_empty() => {
                reader = Some(
                    Reader::new(&ids, feed, clock::unix_seconds()).unwrap_or_else(|error| board::halt(error)),
                );
            }
            (Body::Piece(piece), Some(reader)) => reader.push(piece),
            (Body::Complete, Some(reader)) => {
                // A feed that cannot be read no longer vouches for the last prices.
                let found = reader.finish().inspect_err(|error| outcome = error.as_str());
                let state_of = |nth: usize| found.map_or(State::NoPrice, |found| found[nth].into());
                prices.note(name, &state_of, unix_seconds(), reader.outdated_at().unwrap_or(i64::MAX));
            }
            _ => {}
        };
        Ok(match client.fetch_async(network, fetch, &mut on_body).await? {
            Fetched::Body => outcome,
            Fetched::Unchanged => "unchanged",
            Fetched::Gone => {
                prices.note(name, &|_| State::NotListed, unix_seconds(), 0);
                "gone"
            }
        })
    }
}

fn unix_seconds() -> i64 {
    clock::unix_seconds().unwrap_or_default()
}
