//! Tells a challenge page from an ordinary one while the body streams.
//!
//! Ordinary pages load bot-protection scripts and show captchas in their forms, so a marker alone is
//! no evidence. A challenge is HTML with a marker, very little visible text, and no product data or
//! contact form.

use crate::robots::BARE_METAL;

/// More visible characters than any challenge page shows.
const LITTLE_TEXT: u16 = 1000;
/// Challenge pages with inline fonts and scripts stay well under this.
const LARGEST_CHALLENGE: u32 = 512 * 1024;
/// Imperva's script is on its customers' ordinary pages too, so it counts only on a nearly empty one.
const NEARLY_EMPTY_BYTES: u32 = 4096;
const NEARLY_NO_TEXT: u16 = 100;
const JSON_LD: &[u8] = b"application/ld+j";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign {
    Marker,
    WeakMarker,
    Ordinary,
    CodeStarts,
    CodeEnds,
}

/// In lower case, and from 4 to 16 bytes long to fit the window.
const SIGNS: [(&[u8], Sign); 30] = [
    (b"_cf_chl_opt", Sign::Marker),
    (b"e>just a moment", Sign::Marker),
    (b"e>attention requ", Sign::Marker),
    (b"ing your browser", Sign::Marker),
    (b"you are human", Sign::Marker),
    (b"you are a human", Sign::Marker),
    (b"are you a robot", Sign::Marker),
    (b"captcha-delivery", Sign::Marker),
    (b"px-captcha", Sign::Marker),
    (b"/validatecaptcha", Sign::Marker),
    (b"sgcaptcha", Sign::Marker),
    (b"sg-captcha", Sign::Marker),
    (b"gokuprops", Sign::Marker),
    (b"capsula incident", Sign::Marker),
    (b"capsula_resource", Sign::WeakMarker),
    (JSON_LD, Sign::Ordinary),
    (b"itemprop=\"price", Sign::Ordinary),
    (b"org/product", Sign::Ordinary),
    (b"org/menu", Sign::Ordinary),
    (b":price:amount", Sign::Ordinary),
    (b"<textarea", Sign::Ordinary),
    (b"type=\"email", Sign::Ordinary),
    (b"<urlset", Sign::Ordinary),
    (b"<rss", Sign::Ordinary),
    (b"<feed", Sign::Ordinary),
    (b"<shopitem", Sign::Ordinary),
    (b"<script", Sign::CodeStarts),
    (b"<style", Sign::CodeStarts),
    (b"</script", Sign::CodeEnds),
    (b"</style", Sign::CodeEnds),
];

/// The last four bytes of each sign.
static ENDINGS: [u32; SIGNS.len()] = {
    let mut endings = [0; SIGNS.len()];
    let mut index = 0;
    while index < SIGNS.len() {
        let Some(ending) = SIGNS[index].0.last_chunk() else { panic!("a sign has four bytes or more") };
        endings[index] = u32::from_be_bytes(*ending);
        index += 1;
    }
    endings
};

/// A Bloom filter over the endings, so that most bytes cost one lookup.
static MAYBE_SIGN: [u8; 256] = {
    let mut filter = [0; 256];
    let mut index = 0;
    while index < SIGNS.len() {
        let slot = slot(ENDINGS[index]);
        filter[slot / 8] |= 1 << (slot % 8);
        index += 1;
    }
    filter
};

const fn slot(last_bytes: u32) -> usize {
    (last_bytes.wrapping_mul(0x9e37_79b1) >> 21) as usize
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ChallengeDetector {
    /// The last 16 bytes in lower case, as two halves so that a permit stays 8-byte aligned.
    window: (u64, u64),
    bytes: u32,
    visible: u16,
    started: bool,
    in_tag: bool,
    in_code: bool,
    has_code: bool,
    marker: bool,
    weak_marker: bool,
    ordinary: bool,
}

impl ChallengeDetector {
    pub fn push(&mut self, chunk: &[u8]) {
        // Most product pages say what they are, and one search finds that far sooner than the loop.
        if !BARE_METAL && !self.ordinary && memchr::memmem::find(chunk, JSON_LD).is_some() {
            self.ordinary = true;
        }
        // A copy, which the compiler can keep in registers.
        let mut detector = *self;
        for byte in chunk {
            if detector.ordinary {
                break;
            }
            detector.take(byte.to_ascii_lowercase());
        }
        *self = detector;
    }

    #[inline]
    fn take(&mut self, byte: u8) {
        let blank = byte.is_ascii_whitespace() || self.bytes < 3 && b"\xef\xbb\xbf".contains(&byte);
        if !self.started && !blank {
            self.started = true;
            // robots.txt and JSON may well mention a vendor's paths.
            self.ordinary = byte != b'<';
        }
        self.bytes += 1;
        match byte {
            b'<' => self.in_tag = true,
            b'>' => self.in_tag = false,
            _ => self.visible += u16::from(!(blank || self.in_tag || self.in_code)),
        }
        self.ordinary |= self.visible > LITTLE_TEXT || self.bytes > LARGEST_CHALLENGE;
        let (older, newer) = self.window;
        self.window = (older << 8 | newer >> 56, newer << 8 | u64::from(byte));
        let slot = slot(self.window.1 as u32);
        if BARE_METAL || MAYBE_SIGN[slot / 8] >> (slot % 8) & 1 == 1 {
            match sign_ending(self.window) {
                Some(Sign::Marker) => self.marker = true,
                Some(Sign::WeakMarker) => self.weak_marker = true,
                Some(Sign::Ordinary) => self.ordinary = true,
                Some(Sign::CodeStarts) => (self.in_code, self.has_code) = (true, true),
                Some(Sign::CodeEnds) => self.in_code = false,
                None => {}
            }
        }
    }

    #[inline]
    pub fn is_challenge(&self) -> bool {
        let nearly_empty = self.bytes < NEARLY_EMPTY_BYTES && self.visible < NEARLY_NO_TEXT;
        !self.ordinary && (self.marker || self.weak_marker && nearly_empty)
    }

    /// Whether the body held nothing but white space and tags: no text, data or script.
    pub fn is_blank(&self) -> bool {
        self.visible == 0 && !self.ordinary && !self.has_code
    }
}

fn sign_ending((older, newer): (u64, u64)) -> Option<Sign> {
    let window = (u128::from(older) << 64 | u128::from(newer)).to_be_bytes();
    let mut candidates = ENDINGS.iter().zip(&SIGNS).filter(|(ending, _)| **ending == newer as u32);
    candidates.find(|(_, (text, _))| window.ends_with(text)).map(|(_, (_, sign))| *sign)
}
