//! Seeded random files. PROPTEST_CASES asks for a longer run.

use mannerly_core::robots::{Agent, Rules, buffer_size};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{BOT, Compiled, reference};

const PIECES: &[&str] = &[
    "a",
    "a",
    "b",
    "/",
    "/",
    "*",
    "*",
    "$",
    "?x=",
    "%",
    "%2",
    "%61",
    "%2f",
    "%2A",
    "%c3%B8",
    "ø",
    " ",
    "4",
    "aaaaaaaaa",
    "catalogue/archive/",
];

fn text(most_pieces: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..most_pieces).prop_map(|pieces| format!("/{}", pieces.concat()))
}

#[derive(Clone, Debug)]
struct Group {
    agents: Vec<&'static str>,
    delay: Option<u8>,
    rules: Vec<(bool, String)>,
}

#[derive(Clone, Debug)]
struct Site {
    groups: Vec<Group>,
    both: bool,
    fillers: Vec<String>,
}

impl Site {
    fn any() -> impl Strategy<Value = Self> {
        let rule = || (any::<bool>(), prop_oneof![20 => text(7), 1 => text(120)]);
        let rules = prop_oneof![30 => vec(rule(), 1..12), 1 => vec(rule(), 100..450)];
        let group =
            (vec(select(&["*", "*", "ShopBot", "OldBot", "Other"][..]), 1..3), any::<Option<u8>>(), rules)
                .prop_map(|(agents, delay, rules)| Group { agents, delay, rules });
        (vec(group, 1..4), any::<bool>(), vec(prop_oneof![8 => text(6), 1 => text(100)], 6))
            .prop_map(|(groups, both, fillers)| Self { groups, both, fillers })
    }

    fn agent(&self) -> Agent<'static> {
        BOT.former_names("OldBot").both_groups(self.both)
    }

    fn file(&self) -> String {
        let mut file = String::new();
        for group in &self.groups {
            file.extend(group.agents.iter().map(|agent| format!("User-agent: {agent}\r\n")));
            file.extend(group.delay.map(|delay| format!("Crawl-delay: {delay}\n")));
            for (allow, pattern) in &group.rules {
                file += &format!("{}: {pattern}\n", if *allow { "Allow" } else { "Disallow" });
            }
        }
        file
    }

    /// Random paths, and paths made from the rules so that long ones match too.
    fn paths(&self) -> Vec<String> {
        let rules = self.groups.iter().flat_map(|group| group.rules.iter().rev().take(6));
        let filled = rules
            .zip(self.fillers.iter().cycle())
            .map(|((_, pattern), filler)| pattern.trim_end_matches('$').replacen('*', filler, 2));
        filled.chain(self.fillers.clone()).collect()
    }

    fn reference_allows(&self, path: &str) -> bool {
        let groups = |name| self.groups.iter().filter(move |group| group.agents.contains(&name));
        let passes = |name| reference::allows(groups(name).flat_map(|group| &group.rules), path);
        let chosen = ["ShopBot", "OldBot"].into_iter().find(|name| groups(name).next().is_some());
        passes(chosen.unwrap_or("*")) && (!self.both || passes("*"))
    }
}

fn untidy_file() -> impl Strategy<Value = Vec<u8>> {
    const WORDS: &[&str] = &[
        "\nUser-agent: *\n",
        "\nuser agent",
        "ShopBot",
        "\nDisallow: /",
        "\rdisalow /",
        "\nAllow:",
        "\nCrawl-delay",
        ":",
        "\t",
        " ",
        "#",
        "\n",
        "\u{feff}",
        "1.5",
    ];
    let piece = prop_oneof![select(WORDS), select(PIECES)].prop_map(|piece| piece.as_bytes().to_vec());
    vec(prop_oneof![20 => piece, 1 => vec(any::<u8>(), 1)], 0..80).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9309), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn verdicts_agree_with_the_reference(site in Site::any()) {
        let compiled = Compiled::new(site.agent(), site.file());
        for path in site.paths() {
            let allowed = compiled.allows(&path);
            prop_assert_eq!(allowed, site.reference_allows(&path), "{}", path);
            prop_assert!(!(allowed && compiled.rules().denies_everything()));
        }
    }

    #[test]
    fn paths_too_long_to_buffer_agree_with_the_reference(rules in vec((any::<bool>(), text(7)), 1..4), head in text(4), tail in text(9)) {
        let site = Site { groups: vec![Group { agents: vec!["*"], delay: None, rules }], both: false, fillers: vec![] };
        let path = format!("{head}ø{}{tail}", "z".repeat(8200));
        prop_assert_eq!(Compiled::new(BOT, site.file()).allows(&path), site.reference_allows(&path));
    }

    #[test]
    fn chunk_boundaries_change_nothing(
        file in prop_oneof![4 => untidy_file(), 1 => Site::any().prop_map(|site| site.file().into_bytes())],
        step in 2..40usize,
        small in 0..200usize,
        both: bool,
    ) {
        let agent = BOT.both_groups(both);
        for size in [small, buffer_size(file.len())] {
            let whole = Compiled::within(size, agent, [&file[..]]);
            prop_assert_eq!(&whole, &Compiled::within(size, agent, file.chunks(1)));
            prop_assert_eq!(&whole, &Compiled::within(size, agent, file.chunks(step)));
        }
    }

    #[test]
    fn a_small_buffer_is_only_stricter(site in Site::any(), sizes in (0..24usize, 24..120usize, 120..400usize, 400..3000usize)) {
        let (file, paths) = (site.file(), site.paths());
        let full = Compiled::new(site.agent(), &file);
        for size in <[usize; 4]>::from(sizes) {
            let small = Compiled::within(size, site.agent(), [file.as_bytes()]);
            for path in &paths {
                prop_assert!(full.allows(path) || !small.allows(path), "{} in {} bytes", path, size);
                prop_assert!(small.rules().overflowed() || small.allows(path) == full.allows(path));
            }
            let (kept, asked) = (small.rules().crawl_delay(), full.rules().crawl_delay());
            prop_assert!(kept == asked || (size < 9 && kept > asked));
        }
    }

    #[test]
    fn damaged_bytes_never_panic(site in Site::any(), damage in vec((0..64usize, any::<u8>()), 1..8), len in 0..400usize) {
        let Compiled(mut bytes) = Compiled::new(site.agent(), site.file());
        bytes.truncate(len);
        for (at, value) in damage {
            bytes.get_mut(at).into_iter().for_each(|byte| *byte = value);
        }
        let rules = Rules::from_bytes(&bytes);
        let _ = (rules.crawl_delay(), rules.allowed_paths().count());
        for path in site.paths() {
            let _ = rules.check(&path).rule().map(|rule| rule.to_string());
        }
        prop_assert!(rules.check("/robots.txt").allowed());
    }
}
