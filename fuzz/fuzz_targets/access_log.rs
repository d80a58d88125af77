//! One line of an access log.
#![no_main]

#[path = "../../crawler/src/audit/access_log.rs"]
mod access_log;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = access_log::parse(text);
    assert_eq!(line, access_log::parse(&format!("{text}\r\n")));
    access_log::names(line.map_or(text, |line| line.agent), "Bot");
});
