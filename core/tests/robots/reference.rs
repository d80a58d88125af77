//! A slow and obvious matcher to compare with.

/// `decodes_query` also decodes the escapes that mean nothing after a `?`.
fn normalise(text: &str, decodes_query: bool, in_query: &mut bool) -> String {
    let (bytes, mut normal, mut at) = (text.as_bytes(), String::new(), 0);
    while at < bytes.len() {
        let hex = text
            .get(at + 1..at + 3)
            .filter(|hex| bytes[at] == b'%' && hex.bytes().all(|b| b.is_ascii_hexdigit()));
        let byte = hex.map_or(bytes[at], |hex| u8::from_str_radix(hex, 16).unwrap());
        let bare = match hex {
            Some(_) if decodes_query && *in_query && b":/?@[],".contains(&byte) => true,
            Some(_) => byte.is_ascii_alphanumeric() || b"-._~\"<>^`{|}".contains(&byte),
            None => byte.is_ascii_graphic() && !b"*$".contains(&byte),
        };
        normal += &if bare { char::from(byte).to_string() } else { format!("%{byte:02X}") };
        *in_query |= bytes[at] == b'?';
        at += if hex.is_some() { 3 } else { 1 };
    }
    normal
}

fn normalise_pattern(pattern: &str) -> String {
    let (body, anchor) = pattern.strip_suffix('$').map_or((pattern, ""), |body| (body, "$"));
    let in_query = &mut false;
    body.split('*').map(|part| normalise(part, true, in_query)).collect::<Vec<_>>().join("*") + anchor
}

/// Tracks every position in the path that the pattern so far can reach.
fn matches(pattern: &str, path: &[u8]) -> bool {
    let mut reached = vec![0];
    for byte in pattern.bytes() {
        let Some(&first) = reached.first() else { return false };
        reached = match byte {
            b'*' => (first..=path.len()).collect(),
            b'$' => reached.into_iter().filter(|&at| at == path.len()).collect(),
            _ => reached.into_iter().filter(|&at| path.get(at) == Some(&byte)).map(|at| at + 1).collect(),
        };
    }
    !reached.is_empty()
}

/// Each rule is whether it allows, and its pattern.
pub fn allows<'r>(rules: impl Iterator<Item = &'r (bool, String)>, path: &str) -> bool {
    let path = |pattern: &str| normalise(path, pattern.contains('?'), &mut false);
    let normal = rules.map(|(allow, pattern)| (*allow, normalise_pattern(pattern.trim_end())));
    let matching = normal.filter(|(_, pattern)| matches(pattern, path(pattern).as_bytes()));
    matching.map(|(allow, pattern)| (pattern.len(), allow)).max().is_none_or(|(_, allow)| allow)
}
