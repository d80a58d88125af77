//! Paths that no crawler should request, whatever robots.txt says.

use crate::Denial;
use crate::policy::Limits;

/// Whole path segments, in English, Danish, Swedish, Norwegian, Finnish, German, Dutch, Czech,
/// Slovak, Polish, Hungarian, Spanish, French and Italian.
const CHECKOUT: &[u8] = "cart carts basket shopping-cart shopping_cart shoppingcart add-to-cart addtocart \
    checkout checkouts login log-in logout log-out signin sign-in signup sign-up register wp-login wp-admin \
    account accounts my-account myaccount wishlist \
    kurv indkobskurv indkoebskurv indkøbskurv kasse kassen log-ind logind min-konto konto \
    kassa kassan varukorg varukorgen kundvagn logga-in loggain mitt-konto mina-sidor \
    handlekurv handlevogn logg-inn logginn min-side minside ostoskori kirjaudu \
    warenkorb einkaufswagen anmelden anmeldung abmelden mein-konto kundenkonto registrieren \
    winkelwagen winkelmand afrekenen inloggen mijn-account \
    kosik košík nakupni-kosik nakupny-kosik pokladna objednavka prihlaseni přihlášení prihlasenie \
    registrace registracia ucet účet muj-ucet moj-ucet \
    koszyk logowanie moje-konto zamowienie kosar kosár penztar bejelentkezes fiokom \
    carrito carro cesta finalizar-compra iniciar-sesion mi-cuenta cuenta \
    panier connexion mon-compte carrello cassa accedi"
    .as_bytes();

/// Plain `rezept` is left out, because German sites use it for recipes.
const MEDICAL: &[u8] = "prescription prescriptions patient patients recept mina-recept e-recept erecept \
    receptbelagt receptbelagda receptvaror receptlakemedel receptläkemedel patienter \
    resept resepter reseptvarer mine-resepter pasient pasienter recepter e-rezept erezept patienten \
    rezeptpflichtig rezept-einloesen receta-medica paciente pacientes pacient"
    .as_bytes();

/// Query keys that act by being there, with `_` and `-` left out.
const ACTING_KEYS: &[u8] =
    b"addtocart addtobasket addtowishlist addtocompare addcart removeitem removefromcart \
    removefromwishlist emptycart undoitem orderagain wcajax logout";

/// Query keys whose value names a page or an action, and so is read like a path.
const ROUTING_KEYS: &[u8] = b"controller route action act do page mainpage view task cl dispatch";

const LONGEST_WORD: usize = 24;

/// A Bloom filter over the length and ends of both word lists, so that an ordinary segment costs one
/// lookup.
static MAYBE_WORD: [u8; 512] = mark(mark([0; 512], CHECKOUT), MEDICAL);

const fn slot(length: usize, first: u8, last: u8) -> usize {
    (length * 1021 + (first | 0x20) as usize * 97 + (last | 0x20) as usize) % 4096
}

const fn mark(mut filter: [u8; 512], list: &[u8]) -> [u8; 512] {
    let (mut start, mut at) = (0, 0);
    while at <= list.len() {
        if at == list.len() || list[at] == b' ' {
            let slot = slot(at - start, list[start], list[at - 1]);
            filter[slot / 8] |= 1 << (slot % 8);
            start = at + 1;
        }
        at += 1;
    }
    filter
}

/// Denies a path that a server could read as another one, and the excluded paths and queries.
#[inline]
pub(crate) fn check(path: &str, limits: &Limits) -> Result<(), Denial> {
    let bytes = path.as_bytes();
    let sendable = bytes.iter().fold(true, |so_far, byte| so_far & byte.is_ascii_graphic() & (*byte != b'#'));
    if !sendable || bytes.first() != Some(&b'/') {
        return Err(Denial::BadUrl);
    }
    let (path, query) = bytes.split_at(memchr::memchr(b'?', bytes).unwrap_or(bytes.len()));
    for segment in path.split(|byte| matches!(byte, b'/' | b'\\')) {
        check_segment(segment, limits)?;
    }
    let mut pairs = query.get(1..).unwrap_or_default().split(|byte| matches!(byte, b'&' | b';'));
    if !query.is_empty() && pairs.any(|pair| acts(pair, limits)) { Err(Denial::ExcludedPath) } else { Ok(()) }
}

#[inline]
fn check_segment(segment: &[u8], limits: &Limits) -> Result<(), Denial> {
    let end = segment.iter().take(LONGEST_WORD + 1).position(|byte| matches!(byte, b'.' | b';' | b'%'));
    let excluded = match end.and_then(|at| segment.get(at)) {
        Some(b'%') => return check_escaped(segment, limits),
        _ if matches!(segment, b"." | b"..") => return Err(Denial::BadUrl),
        // `/cart.js` and `/login.php;session` are the same pages as `/cart` and `/login`.
        _ => is_word(segment.get(..end.unwrap_or(segment.len())).unwrap_or_default(), limits),
    };
    if excluded { Err(Denial::ExcludedPath) } else { Ok(()) }
}

fn check_escaped(segment: &[u8], limits: &Limits) -> Result<(), Denial> {
    let mut buffer = [0; LONGEST_WORD + 1];
    match decode(segment, &mut buffer, |_| true) {
        b"." | b".." => Err(Denial::BadUrl),
        text if names_a_word(text, 1, limits) => Err(Denial::ExcludedPath),
        _ => Ok(()),
    }
}

fn acts(pair: &[u8], limits: &Limits) -> bool {
    let mut halves = pair.splitn(2, |byte| *byte == b'=');
    let (key, value) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
    let plain = |byte| !matches!(byte, b'-' | b'_');
    let (mut key_buffer, mut value_buffer) = ([0; LONGEST_WORD], [0; 64]);
    let key = decode(key, &mut key_buffer, plain);
    if !lists(ROUTING_KEYS, key) {
        return limits.exclude_checkout && lists(ACTING_KEYS, key);
    }
    // PrestaShop calls its checkout `order` and its login `authentication`.
    let action = decode(value, &mut key_buffer, plain);
    let acting = lists(ACTING_KEYS, action) || lists(b"add buynow order authentication", action);
    limits.exclude_checkout && acting
        || names_a_word(decode(value, &mut value_buffer, |_| true), usize::MAX, limits)
}

fn names_a_word(text: &[u8], parts: usize, limits: &Limits) -> bool {
    text.split(|byte| matches!(byte, b'/' | b'.' | b';')).take(parts).any(|part| is_word(part, limits))
}

#[inline]
fn is_word(word: &[u8], limits: &Limits) -> bool {
    let [first, .., last] = *word else { return false };
    let slot = slot(word.len().min(LONGEST_WORD + 1), first, last);
    MAYBE_WORD[slot / 8] >> (slot % 8) & 1 == 1
        && (limits.exclude_checkout && lists(CHECKOUT, word)
            || limits.exclude_medical && lists(MEDICAL, word))
}

fn lists(list: &[u8], word: &[u8]) -> bool {
    list.split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Percent-decodes as much as fits, keeping the bytes that `keep` accepts.
fn decode<'a>(mut text: &[u8], buffer: &'a mut [u8], keep: impl Fn(u8) -> bool) -> &'a [u8] {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut length = 0;
    while let (Some(place), [first, rest @ ..]) = (buffer.get_mut(length), text) {
        (*place, text) = match (first, rest.first().and_then(digit), rest.get(1).and_then(digit)) {
            (b'%', Some(high), Some(low)) => ((high * 16 + low) as u8, rest.get(2..).unwrap_or_default()),
            _ => (*first, rest),
        };
        length += usize::from(keep(*place));
    }
    buffer.get(..length).unwrap_or_default()
}
