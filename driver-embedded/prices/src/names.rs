//! The names that decide an item's price. They are those of `extract/src/feed/dialect.rs`, in its
//! notation and order, and a test compares the two.

use crate::currency;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Field {
    CurrentPrice,
    GrossPrice,
    Price,
    RegularPrice,
    SalePrice,
    NetPrice,
    SalePeriod,
    SaleStart,
    SaleEnd,
    VatRate,
    Currency,
    Id,
    Url,
    Gtin,
    Visibility,
    /// The two parts of a Heureka `PARAM`, which may hold the GTIN.
    PropertyName,
    PropertyValue,
    /// It only wraps fields of the item.
    Group,
    Variant,
}

impl Field {
    pub fn is_price(self) -> bool {
        self <= Self::NetPrice
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Merchant,
    Heureka,
    /// Heureka's shape, but always in CZK.
    Zbozi,
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub field: Field,
    /// Of two values for one field, the lower rank counts.
    pub rank: u8,
    /// As in `price_eur`.
    pub names_currency: bool,
}

const NAMES: &[(Field, &str)] = &[
    (
        Field::Id,
        "id itemid variationid variantid uniqueid uid offerid merchantproductid productid awproductid produktid",
    ),
    (
        Field::Price,
        "price pricesprice pricingprice pricevalue priceamount productprice sellingprice sellprice salesprice \
         pricebuynow preis verkaufspreis precio prix prezzo preço preco prijs pris cena hinta цена variantprice",
    ),
    (
        Field::GrossPrice,
        "pricevat pricewithvat priceincvat priceinclvat priceincludingvat priceinctax priceincltax pricewithtax \
         grossprice pricegross bruttopreis preisbrutto preisinklmwst prixttc precioconiva cenabrutto cenasdph \
         prisinklmoms prisinklmva",
    ),
    (
        Field::CurrentPrice,
        "currentprice pricecurrent finalprice pricefinal actualprice nowprice pricenow newprice nypris",
    ),
    (
        Field::RegularPrice,
        "regularprice priceregular pricesregular pricesregularprice normalprice standardprice listprice normalpris",
    ),
    (
        Field::SalePrice,
        "saleprice pricesale pricessale pricessaleprice specialprice pricespecial discountprice discountedprice \
         promoprice pricepromo offerprice actionprice sonderpreis angebotspreis preciooferta tilbudspris",
    ),
    (
        Field::NetPrice,
        "netprice pricenet priceexvat priceexclvat pricewithoutvat priceexcltax nettopreis preisnetto prixht \
         cenanetto pricenetto",
    ),
    (Field::SalePeriod, "salepriceeffectivedate"),
    (
        Field::SaleStart,
        "salepricestartdate salestartdate salestart salefrom specialfromdate specialpricefromdate \
         datesalepricestarts salepricedatesfrom",
    ),
    (
        Field::SaleEnd,
        "salepriceenddate saleenddate saleend saleto saleuntil specialtodate specialpricetodate \
         datesalepriceends salepricedatesto",
    ),
    (Field::VatRate, "vat vatrate taxrate"),
    (
        Field::Currency,
        "pricecurrency pricecurr currency currencyid currencycode währung waehrung moneda devise valuta waluta",
    ),
    (
        Field::Url,
        "link linkhref producturl productlink url merchantdeeplink mlink deeplink permalink offerurl produkturl \
         produktlink urldelproducto urlproduit urlprodotto vareurl enlace lien awdeeplink",
    ),
    (
        Field::Gtin,
        "gtin ean eans ean13 gtin13 eancode productgtin barcode upc isbn variantbarcode eangtin códigoean штрихкод",
    ),
    (Field::Visibility, "visibility status published active isforsale"),
    (Field::PropertyName, "paramparamname"),
    (Field::PropertyValue, "paramval"),
    (Field::Group, "attrs attributes params parameters fields variants variations text uri"),
    (Field::Variant, "variant variation"),
];

/// The names from the item down to an element, joined, in lower case and without punctuation.
#[derive(Default, Clone)]
pub struct Path(heapless::Vec<u8, 32, u8>);

impl Path {
    /// A full path is longer than every name, so what does not fit does not matter.
    pub fn push(&mut self, name: &[u8]) {
        for byte in name.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
            _ = self.0.push(byte.to_ascii_lowercase());
        }
    }

    pub fn with(&self, name: &[u8]) -> Self {
        let mut path = self.clone();
        path.push(name);
        path
    }

    pub fn length(&self) -> u8 {
        self.0.len() as u8
    }

    pub fn truncate(&mut self, length: u8) {
        self.0.truncate(length.into());
    }

    pub fn meaning(&self, dialect: Dialect) -> Option<Meaning> {
        let key = str::from_utf8(&self.0).ok()?;
        lookup(key, dialect).or_else(|| {
            let ends = ["price", "preis", "precio", "prix", "prezzo", "prijs", "pris", "cena"];
            let (name, rest) = ends.iter().find_map(|word| {
                let at = self.0.windows(word.len()).rposition(|part| part == word.as_bytes())?;
                key.split_at_checked(at + word.len())
            })?;
            currency::code(rest).or_else(|| currency::code(rest.strip_prefix("in")?))?;
            Some(Meaning { names_currency: true, ..lookup(name, dialect)? })
        })
    }
}

fn lookup(key: &str, dialect: Dialect) -> Option<Meaning> {
    let (field, rank) = match key {
        "itemid" if dialect != Dialect::Merchant => (Field::Id, 0),
        "price" if dialect != Dialect::Merchant => (Field::NetPrice, 0),
        "price" => (Field::Price, 0),
        _ => NAMES.iter().find_map(|&(field, names)| {
            let at = names.as_bytes().split(|&byte| byte == b' ').position(|name| name == key.as_bytes())?;
            // No other name for the price outranks another, so two that differ leave it in doubt.
            Some((field, if field.is_price() && field != Field::SalePrice { 1 } else { at as u8 + 1 }))
        })?,
    };
    Some(Meaning { field, rank, names_currency: false })
}
