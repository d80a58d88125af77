//! The first line is a path, and the rest is robots.txt.
#![no_main]

use mannerly_core::robots::{self, Agent, Compiler, Rules};

fn compile<'a>(file: &[u8], piece: usize, buffer: &'a mut [u8]) -> Rules<'a> {
    let agent = Agent::new("Bot").former_names("Old").both_groups(file.len().is_multiple_of(2));
    let mut compiler = Compiler::new(agent, buffer);
    file.chunks(piece).for_each(|piece| compiler.push(piece));
    compiler.finish()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (path, file) = input.split_at(input.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let path = String::from_utf8_lossy(path);
    let roomy = robots::buffer_size(file.len());
    let mut buffers = [roomy, roomy, input.len() % 97].map(|size| vec![0xa5; size]);
    let [whole, pieces, small] = &mut buffers;
    let whole = compile(file, usize::MAX, whole);
    assert!(!whole.overflowed());
    assert_eq!(whole.as_bytes(), compile(file, 1 + input.len() % 7, pieces).as_bytes());

    let small = compile(file, usize::MAX, small);
    assert!(whole.check(&path).allowed() || !small.check(&path).allowed(), "a small buffer loosened a rule");
    assert!(small.crawl_delay() >= whole.crawl_delay());
    assert!(!(whole.denies_everything() && whole.check("/tea").allowed()));

    let _ = (robots::sitemaps(file).count(), whole.allowed_paths().count());
    let _ = Rules::from_bytes(file.get(1..).unwrap_or_default()).check(&path);
});
