//! The options that tell a product's variants apart.

use crate::Offer;
use crate::words::{identifier_words, mentions, tidy};

const SIZE: &str = "size*|größe|grösse|groesse|grosse|taille|pointure|talla|taglia|maat|storlek|størrelse|koko|velikost|veľkosť|rozmiar|méret|размер|tamanho";
const COLOUR: &str =
    "color*|colour*|farbe|couleur|kleur|färg|farve|farge|väri|barva|farba|kolor|szín|цвет|cor";

impl Offer {
    /// Keeps an option's value if its name, such as `Größe` or `attribute_pa_color`, means size or colour.
    pub(crate) fn set_option(&mut self, name: &str, value: &str) {
        let name = identifier_words(name).to_lowercase();
        if self.size.is_none() && mentions(&name, SIZE) {
            self.size = tidy(value);
        } else if self.colour.is_none() && mentions(&name, COLOUR) {
            self.colour = tidy(value);
        }
    }
}
