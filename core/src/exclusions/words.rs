//! The words that exclude a path.

use crate::robots::BARE_METAL;

/// Whole path segments, in English, Danish, Swedish, Norwegian, Finnish, German, Dutch, Czech,
/// Slovak, Polish, Hungarian, Spanish, French and Italian.
pub(super) const CHECKOUT: &[u8] =
    "cart carts basket shopping-cart shopping_cart shoppingcart add-to-cart addtocart \
    checkout checkouts login log-in logout log-out signin sign-in signup sign-up register wp-login wp-admin \
    account accounts my-account myaccount wishlist wishlists add-to-wishlist add-to-compare addproducttocart \
    sendfriend productemailafriend changecurrency changelanguage setlang uenc form_key \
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
pub(super) const MEDICAL: &[u8] =
    "prescription prescriptions patient patients recept mina-recept e-recept erecept \
    receptbelagt receptbelagda receptvaror receptlakemedel receptläkemedel patienter \
    resept resepter reseptvarer mine-resepter pasient pasienter recepter e-rezept erezept patienten \
    rezeptpflichtig rezept-einloesen receta-medica paciente pacientes pacient"
        .as_bytes();

/// Query keys that act by being there, with `_` and `-` left out.
pub(super) const ACTING_KEYS: &[u8] =
    b"addtocart addtobasket addtowishlist addtocompare addcart removeitem removefromcart \
    removefromwishlist emptycart undoitem orderagain wcajax logout addcompare removecompare removefromcompare \
    addtofavorites addtoquote wpnonce formkey";

/// Query keys whose value names a page or an action, and so is read like a path.
pub(super) const ROUTING_KEYS: &[u8] = b"controller route action act do page mainpage view task cl dispatch";

/// Those of them whose value is an action, so that a verb anywhere in it counts.
pub(super) const ACTION_KEYS: &[u8] = b"action act do task";

/// Segments that name a list that a visitor can change. One of the [`VERBS`] after them changes it.
pub(super) const LISTS: &[u8] =
    b"compare product_compare compareproducts comparison review reviews favorites \
    favourites alert alerts productalert newsletter currency";

pub(super) const VERBS: &[u8] = b"add remove delete clear create write post vote subscribe switch";

/// Values of the routing keys that act. PrestaShop calls its checkout `order` and its login `authentication`.
pub(super) const ACTIONS: &[u8] = b"add buynow order authentication";

pub(super) const LONGEST_WORD: usize = 24;

/// A Bloom filter over some lists, so that an ordinary word costs one lookup.
pub(super) struct Filter<const SLOTS: usize>([u32; SLOTS]);

pub(super) static PATH_WORDS: Filter<128> = Filter(mark(&[CHECKOUT, MEDICAL, LISTS]));
pub(super) static QUERY_WORDS: Filter<16> = Filter(mark(&[ACTING_KEYS, ROUTING_KEYS, ACTIONS]));

const fn mark<const SLOTS: usize>(lists: &[&[u8]]) -> [u32; SLOTS] {
    let (mut filter, mut next) = ([0; SLOTS], 0);
    while next < lists.len() {
        let (list, mut start, mut at) = (lists[next], 0, 0);
        while at <= list.len() {
            if at == list.len() || list[at] == b' ' {
                let (slot, bits) = place(list.split_at(at).0.split_at(start).1);
                filter[slot % SLOTS] |= bits;
                start = at + 1;
            }
            at += 1;
        }
        next += 1;
    }
    filter
}

/// A word's slot in the filter and its three bits there, whatever its letter case.
#[inline]
const fn place(word: &[u8]) -> (usize, u32) {
    let ([first, second, ..], [.., last]) = (word, word) else { return (0, u32::MAX) };
    let sample = u32::from_le_bytes([*first, *second, word[word.len() / 2], *last]) | 0x2020_2020;
    let hash = (sample ^ sample >> 15).wrapping_add(word.len() as u32).wrapping_mul(0x9e37_79b1);
    ((hash >> 25) as usize, 1 << (hash >> 20 & 31) | 1 << (hash >> 15 & 31) | 1 << (hash >> 10 & 31))
}

impl<const SLOTS: usize> Filter<SLOTS> {
    /// False only for a word that is in none of its lists.
    #[inline]
    pub fn may_hold(&self, word: &[u8]) -> bool {
        let (slot, bits) = place(word);
        BARE_METAL || self.0[slot % SLOTS] & bits == bits
    }
}

/// Whether the list holds the word, in any letter case.
#[inline(never)]
pub(crate) fn lists(list: &[u8], word: &[u8]) -> bool {
    list.split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
