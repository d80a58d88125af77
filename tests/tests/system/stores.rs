//! What every store must do, whether it grows or is fixed.

use std::collections::BTreeMap;

use mannerly_core::policy::Terms;
use mannerly_core::robots::Rules;
use mannerly_core::store::{FixedStore, Full, Origin, Part, Site, Store};
use mannerly_core::{Command, Decision, Denial, Ending, Gate, Head, Now, Policy, RECORD_BYTES, Request, Url};
use mannerly_std::HashStore;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Among them a name that ends like another, and one too long to lie in a row.
const SITES: [&str; 4] =
    ["shop.example", "myshop.example", "192.0.2.1", "a-shop-with-a-very-long-name.example"];
const SUBDOMAINS: [&str; 3] = ["", "www.", "images.of.all.the.products."];
const SCHEMES: [(bool, u16); 3] = [(true, 443), (false, 443), (true, 8443)];

/// Site, subdomain and scheme.
type OriginKey = (usize, usize, usize);

#[derive(Debug, Clone)]
enum Change {
    AddOrRemoveSite(usize),
    SetPart(usize, usize, Vec<u8>),
    AddOrRemoveOrigin(OriginKey),
    SetRules(prop::sample::Index, Vec<u8>),
}

fn change() -> impl Strategy<Value = Change> {
    // Few different strings, so that rows often hold equal ones.
    let bytes = || (0..2u8, 0..3usize).prop_map(|(byte, length)| vec![byte; 20 * length]);
    let site = || 0..SITES.len();
    prop_oneof![
        1 => site().prop_map(Change::AddOrRemoveSite),
        2 => (site(), 0..Part::ALL.len(), bytes()).prop_map(|(site, part, bytes)| Change::SetPart(site, part, bytes)),
        4 => (site(), 0..SUBDOMAINS.len(), 0..SCHEMES.len()).prop_map(Change::AddOrRemoveOrigin),
        2 => (any::<prop::sample::Index>(), bytes()).prop_map(|(origin, bytes)| Change::SetRules(origin, bytes)),
    ]
}

fn with_url<T>((site, subdomain, scheme): OriginKey, then: impl FnOnce(&Url<'_>) -> T) -> T {
    let (https, port) = SCHEMES[scheme];
    then(&Url::new(https, &[SUBDOMAINS[subdomain], SITES[site]].concat(), port, "/"))
}

/// What a store should hold, with the ids that it gave out.
#[derive(Default)]
struct Model {
    sites: BTreeMap<usize, (u32, [Vec<u8>; Part::ALL.len()])>,
    origins: BTreeMap<OriginKey, (u32, Vec<u8>)>,
}

impl Model {
    fn apply(&mut self, change: Change, store: &mut impl Store) -> Option<()> {
        match change {
            Change::AddOrRemoveSite(site) => match self.sites.remove(&site) {
                Some((id, _)) => {
                    for (_, (origin, _)) in self.origins.extract_if(.., |key, _| key.0 == site) {
                        store.remove_origin(origin);
                    }
                    store.remove_site(id);
                }
                None => {
                    drop(self.sites.insert(site, (store.add_site(SITES[site]).unwrap(), Default::default())))
                }
            },
            Change::SetPart(site, part, bytes) => {
                let (id, parts) = self.sites.get_mut(&site)?;
                store.set_part(*id, Part::ALL[part], &bytes).unwrap();
                parts[part] = bytes;
            }
            Change::AddOrRemoveOrigin(key) => match self.origins.remove(&key) {
                Some((id, _)) => {
                    with_url(key, |url| store.prefetch(url, None));
                    store.remove_origin(id);
                }
                None => {
                    let site = self.sites.get(&key.0)?.0;
                    self.origins
                        .insert(key, (with_url(key, |url| store.add_origin(url, site)).unwrap(), Vec::new()));
                }
            },
            Change::SetRules(origin, bytes) => {
                let nth = origin.index(self.origins.len().max(1));
                let (id, rules) = self.origins.values_mut().nth(nth)?;
                store.set_rules(*id, &bytes).unwrap();
                *rules = bytes;
            }
        }
        Some(())
    }

    fn assert_held_by(&self, store: &impl Store) {
        assert!(store.site_ids() as usize <= SITES.len(), "removed rows are used again");
        for (site, name) in SITES.iter().enumerate() {
            assert_eq!(store.find_site(name), self.sites.get(&site).map(|(id, _)| *id));
            for key in (0..SUBDOMAINS.len()).flat_map(|sub| (0..SCHEMES.len()).map(move |at| (site, sub, at)))
            {
                assert_eq!(
                    with_url(key, |url| store.find_origin(url)),
                    self.origins.get(&key).map(|(id, _)| *id)
                );
            }
        }
        for (site, (id, parts)) in &self.sites {
            assert_eq!(store.site_name(*id), SITES[*site]);
            Part::ALL.iter().for_each(|part| assert_eq!(store.part(*id, *part), parts[part.index()]));
        }
        self.origins.values().for_each(|(id, rules)| assert_eq!(store.rules(*id), rules));
    }
}

fn follows_the_model<S: Store + Default>(when_emptied: impl Fn(&S)) {
    let config = ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let result = TestRunner::new(config).run(&prop::collection::vec(change(), 120), |changes| {
        let (mut store, mut model) = (S::default(), Model::default());
        for change in changes {
            model.apply(change, &mut store);
            model.assert_held_by(&store);
        }
        while let Some(site) = model.sites.keys().next() {
            model.apply(Change::AddOrRemoveSite(*site), &mut store);
        }
        when_emptied(&store);
        Ok(())
    });
    result.unwrap();
}

/// Admits a site, gives it `Disallow: /`, and returns the decision about its front page.
fn close_site(gate: &mut Gate<impl Store>, at_ms: u64, site: &str) -> Decision {
    let (now, host) = (Now::new(at_ms), format!("www.{site}"));
    let request = Request::new(site, Url::new(true, &host, 443, "/")).address([203, 0, 113, 1].into());
    gate.admit(now, site, None, &Terms::default()).unwrap();
    let Decision::Robots(mut permit) = gate.ask(now, &request) else { panic!("{site} has old rules") };
    let _ = gate.head(now, &mut permit, &Head::new(200));
    gate.finish(now, permit, Ending::Robots(Rules::DENY_ALL));
    gate.ask(now, &request)
}

fn removed_rows_are_blank_and_used_again(mut store: impl Store) {
    const DAY_MS: u64 = 24 * 60 * 60 * 1000;
    let mut gate = Gate::new(Now::new(0), Policy::new("Bot", "Bot").unwrap(), &mut store).unwrap();
    gate.danger_without_saving();
    for day in 1..=100 {
        gate.tidy(Now::new(day * DAY_MS));
        let decision = close_site(&mut gate, day * DAY_MS, &format!("shop{day}.example"));
        assert!(matches!(decision, Decision::Deny(Denial::Robots)), "{decision:?}");
    }
    let origin = store.find_origin(&Url::new(true, "www.shop100.example", 443, "/")).unwrap();
    store.remove_origin(origin);
    store.remove_site(0);
    assert_eq!(store.site_ids(), 1);
    assert_eq!(format!("{:?}", store.site(0)), format!("{:?}", Site::default()));
    assert_eq!(format!("{:?}", store.origin(origin)), format!("{:?}", Origin::default()));
    assert_eq!(store.find_site(""), None);
}

fn blocks_stay_until_rejected(mut store: impl Store) {
    let count = |store: &mut dyn Store, keep: usize| {
        let mut seen = 0;
        store.retain_blocks(&mut |_| {
            seen += 1;
            seen <= keep
        });
        seen
    };
    for key in [0, 1, 1 << 63, 1, 0] {
        store.prefetch(&Url::new(true, "shop.example", 443, "/"), Some(key));
        store.block(key).unwrap();
    }
    assert_eq!([count(&mut store, 3), count(&mut store, 1), count(&mut store, 1)], [3, 3, 1]);
}

#[test]
fn the_fixed_store_conforms() {
    type Roomy = FixedStore<4, 36, 8192>;
    follows_the_model::<Roomy>(|store| assert!(format!("{store:?}").contains("bytes: []")));
    removed_rows_are_blank_and_used_again(Roomy::new());
    blocks_stay_until_rejected(Roomy::new());
}

#[test]
fn the_hash_store_conforms() {
    follows_the_model::<HashStore>(|store| {
        assert_eq!(format!("{store:?}"), format!("{:?}", HashStore::new()))
    });
    removed_rows_are_blank_and_used_again(HashStore::new());
    blocks_stay_until_rejected(HashStore::new());
}

#[test]
fn the_hash_store_keeps_equal_rules_once_and_its_ids_while_it_grows() {
    let mut store = HashStore::new();
    let names: Vec<String> = (0..2000).map(|number| format!("shop{number}.example")).collect();
    let add = |name: &String| {
        let site = store.add_site(name).unwrap();
        let origin = store.add_origin(&Url::new(true, name, 443, "/"), site).unwrap();
        store.set_rules(origin, b"the platform's rules").unwrap();
        (site, origin)
    };
    let ids: Vec<(u32, u32)> = names.iter().map(add).collect();
    for (name, (site, origin)) in names.iter().zip(&ids) {
        assert_eq!(store.find_site(name), Some(*site));
        assert_eq!(store.find_origin(&Url::new(true, name, 443, "/")), Some(*origin));
        assert!(std::ptr::eq(store.rules(*origin), store.rules(ids[0].1)));
    }
}

#[test]
fn a_full_store_keeps_what_it_had() {
    let mut store = FixedStore::<1, 1, 40>::new();
    let site = store.add_site("shop.example").unwrap();
    let origin = store.add_origin(&Url::new(true, "shop.example", 443, "/"), site).unwrap();
    store.set_rules(origin, b"old rules").unwrap();
    store.block(1).unwrap();

    assert_eq!(store.add_site("b.example"), Err(Full));
    assert_eq!(store.add_origin(&Url::new(false, "shop.example", 80, "/"), site), Err(Full));
    assert_eq!(store.set_rules(origin, &[0; 17]), Err(Full));
    assert_eq!(store.block(2).err(), Some(Full));
    assert_eq!((store.find_site("shop.example"), store.rules(origin)), (Some(site), &b"old rules"[..]));
}

#[test]
fn memory_levels_off_over_a_hundred_thousand_sites() {
    fn save(gate: &mut Gate<&mut HashStore>, now: Now) {
        while let Some(ticket) = gate.poll_save(now, &mut [0; RECORD_BYTES]).map(|record| record.ticket) {
            gate.saved(ticket);
        }
    }
    let mut store = HashStore::new();
    let mut gate = Gate::new(Now::new(0), Policy::new("TestBot", "TestBot/1").unwrap(), &mut store).unwrap();
    let (mut now, mut pages) = (Now::new(0), 0);
    for number in 0..100_000 {
        let site = format!("shop-{number}.example");
        let request = Request::new(&site, Url::new(true, &site, 443, "/")).address([192, 0, 2, 1].into());
        gate.admit(now, &site, None, &Terms::default()).unwrap();
        while pages == number {
            match gate.ask(now, &request) {
                Decision::Robots(mut permit) | Decision::Go(mut permit) => {
                    pages += u32::from(!permit.is_robots());
                    let _ = gate.head(now, &mut permit, &Head::new(404));
                    gate.finish(now, permit, Ending::Complete);
                }
                Decision::Save => save(&mut gate, now),
                Decision::Wait(wait) => now = Now::new(wait.until_ms),
                other => panic!("{other:?}"),
            }
        }
        gate.command(now, &site, Command::EndRun).unwrap();
        save(&mut gate, now);
        if number % 500 == 0 {
            gate.tidy(now);
        }
    }
    drop(gate);
    assert!(store.site_ids() < 1100, "{} rows", store.site_ids());
}
