//! What each kind of feed calls an item and its fields. Reading another dialect takes an entry here.
//!
//! Names are written in lower case without spaces or punctuation. One inside another is written as their
//! path, so `brandname` is `brand_name`, `<brand><name>` and `<brand name="…">`. An earlier name is
//! preferred to a later one, and a `*` stands for any ending.

use crate::Availability::{self, Backorder, InStock, Preorder};
use crate::Source;

/// What a column, element or attribute holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    /// What a customer pays today, whatever the other prices say.
    CurrentPrice,
    GrossPrice,
    Price,
    /// The former price if there is another, and else the price.
    RegularPrice,
    SalePrice,
    NetPrice,
    WasPrice,
    SalePeriod,
    SaleStart,
    SaleEnd,
    VatRate,
    Currency,
    Id,
    Sku,
    Name,
    /// Yandex's `typePrefix`, which makes a name together with the brand and the model.
    Kind,
    NameExtension,
    Url,
    Image,
    Gtin,
    Brand,
    Model,
    Condition,
    Availability,
    /// Days until dispatch, or the day of release.
    Dispatch,
    /// A count, or yes or no.
    Stock,
    Visibility,
    Shipping,
    Size,
    Colour,
    Parent,
    /// Free text, which is not kept.
    Prose,
    /// An element that only wraps fields of the item.
    Group,
    Variant,
}

impl Field {
    /// Whether an item can take its price from this.
    pub fn is_price(self) -> bool {
        self <= Self::NetPrice
    }
}

pub(super) type Table = &'static [(Field, &'static str)];

pub(super) struct Dialect {
    pub source: Source,
    /// In XML, the root elements and the elements that are items.
    pub roots: &'static [&'static str],
    pub items: &'static [&'static str],
    /// In a table, columns that only this dialect has.
    pub marks: &'static [&'static str],
    /// These come before the [`COMMON`] names.
    pub names: Table,
    /// Values of the availability field that have a meaning of their own.
    pub codes: &'static [(&'static str, Option<Availability>)],
    /// Applies if neither the feed nor the site states one.
    pub currency: Option<&'static str>,
}

/// A shop's own feed.
pub(super) const PLAIN: Dialect = Dialect {
    source: Source::Feed,
    roots: &[],
    items: &[
        "product", "item", "offer", "entry", "article", "row", "record", "listing", "prod", "produkt",
        "artikel", "producto", "articulo", "produit", "prodotto", "produto", "vare",
    ],
    marks: &[],
    names: &[],
    codes: &[],
    currency: None,
};

/// Google Merchant and Meta catalogs.
pub(super) const MERCHANT: Dialect = Dialect {
    source: Source::Merchant,
    roots: &["rss", "feed", "rdf"],
    items: &["item", "entry"],
    names: &[(Field::Id, "id"), (Field::Name, "title"), (Field::Url, "link")],
    ..PLAIN
};

pub(super) const DIALECTS: &[Dialect] = &[
    MERCHANT,
    // Zboží.cz has the same shape, in a namespace of its own.
    Dialect {
        source: Source::Heureka,
        roots: &["shop"],
        items: &["shopitem"],
        names: &[
            (Field::Id, "itemid"),
            (Field::Name, "productname product"),
            (Field::NameExtension, "productnameext"),
            (Field::NetPrice, "price"),
            (Field::Brand, "manufacturer"),
            (Field::Model, "productno"),
            (Field::Condition, "condition itemtype"),
            (Field::Dispatch, "deliverydate"),
            (Field::Shipping, "deliverydeliveryprice"),
        ],
        currency: Some("CZK"),
        ..PLAIN
    },
    Dialect {
        source: Source::Ceneo,
        roots: &["offers"],
        items: &["o"],
        names: &[(Field::Availability, "avail"), (Field::Image, "imgsmainurl")],
        // Days until dispatch, then made to order, "ask the shop" and presale.
        codes: &[
            ("1", Some(InStock)),
            ("3", Some(Backorder)),
            ("7", Some(Backorder)),
            ("14", Some(Backorder)),
            ("90", Some(Backorder)),
            ("99", None),
            ("110", Some(Preorder)),
        ],
        currency: Some("PLN"),
        ..PLAIN
    },
    Dialect {
        source: Source::Yml,
        roots: &["yml_catalog"],
        items: &["offer"],
        names: &[
            (Field::Kind, "typeprefix"),
            (Field::Model, "model"),
            (Field::Sku, "vendorcode"),
            (Field::Condition, "conditiontype"),
            (Field::Shipping, "deliveryoptionsoptioncost localdeliverycost"),
        ],
        ..PLAIN
    },
    Dialect {
        source: Source::Skroutz,
        roots: &["mywebstore"],
        items: &["product"],
        names: &[(Field::Availability, "instock availability")],
        // `N` only says that the item is not in the shop's own warehouse.
        codes: &[("n", None)],
        currency: Some("EUR"),
        ..PLAIN
    },
    Dialect {
        source: Source::Awin,
        marks: &["awproductid", "awdeeplink", "searchprice", "merchantdeeplink"],
        names: &[(Field::CurrentPrice, "searchprice")],
        ..PLAIN
    },
    Dialect {
        source: Source::Idealo,
        marks: &["eans", "hans", "deliverycostsdhl", "artikelnummerimshop", "nartículoentienda"],
        ..PLAIN
    },
];

/// Names that mean the same in any feed.
pub(super) const COMMON: Table = &[
    (
        Field::CurrentPrice,
        "currentprice pricecurrent finalprice pricefinal actualprice nowprice pricenow newprice nypris",
    ),
    (
        Field::GrossPrice,
        "pricevat pricewithvat priceincvat priceinclvat priceincludingvat priceinctax priceincltax pricewithtax \
         grossprice pricegross bruttopreis preisbrutto preisinklmwst prixttc precioconiva cenabrutto cenasdph \
         prisinklmoms prisinklmva",
    ),
    (
        Field::Price,
        "price pricesprice pricingprice pricevalue priceamount productprice sellingprice sellprice salesprice pricebuynow preis \
         verkaufspreis precio prix prezzo preço preco prijs pris cena hinta цена variantprice",
    ),
    (
        Field::RegularPrice,
        "regularprice priceregular pricesregular pricesregularprice normalprice standardprice listprice normalpris",
    ),
    (
        Field::SalePrice,
        "saleprice pricesale pricessale pricessaleprice specialprice pricespecial discountprice discountedprice promoprice pricepromo \
         offerprice actionprice sonderpreis angebotspreis preciooferta tilbudspris",
    ),
    (
        Field::NetPrice,
        "netprice pricenet priceexvat priceexclvat pricewithoutvat priceexcltax nettopreis preisnetto prixht \
         cenanetto pricenetto",
    ),
    (
        Field::WasPrice,
        "wasprice oldprice priceold formerprice previousprice originalprice priceoriginal compareatprice \
         pricebeforediscount productpriceold pricenorebate streichpreis alterpreis precioanterior prixbarré \
         førpris gammelpris glpris variantcompareatprice",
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
        Field::Id,
        "id itemid variationid variantid uniqueid uid offerid merchantproductid productid awproductid produktid",
    ),
    (
        Field::Sku,
        "sku variantsku productsku articlenumber itemnumber productcode code reference artikelnummer artikelnummerimshop \
         artnr nartículoentienda nºartículoentienda referencia référence varenummer артикул",
    ),
    (
        Field::Name,
        "title productname producttitle name itemname designation produktname produktbezeichnung artikelname \
         artikelbezeichnung bezeichnung titel nombredelproducto nombre título titulo nomduproduit désignation \
         nom titre nomeprodotto nome titolo naam produktnavn navn produktnamn namn nazwa název nazev nimi \
         название",
    ),
    (
        Field::Url,
        "link linkhref producturl productlink url merchantdeeplink mlink deeplink permalink offerurl produkturl \
         produktlink urldelproducto urlproduit urlprodotto vareurl enlace lien awdeeplink",
    ),
    (
        Field::Image,
        "imagelink image0url imageurl imageurls imgurl merchantimageurl mimage image imagesimage imagesimageurl \
         img picture photo productimage awimageurl images imagesrc bildurl* bild urlimagen imagen billedurl",
    ),
    (
        Field::Gtin,
        "gtin ean eans ean13 gtin13 eancode productgtin barcode upc isbn variantbarcode eangtin* códigoean штрихкод",
    ),
    (
        Field::Brand,
        "brand brandname manufacturer manufacturername vendor producer producername marke hersteller \
         herstellername herstellermarkenname marca fabricante marque merk mærke producent výrobce бренд",
    ),
    (
        Field::Model,
        "mpn hans han manufacturersku manufacturerpartnumber partnumber modelnumber herstellerartikelnummer* \
         kodproducenta",
    ),
    (Field::Condition, "condition zustand"),
    (
        Field::Availability,
        "availability stockstatus available verfügbarkeit disponibilidad disponibilité disponibilità lagerstatus",
    ),
    (
        Field::Stock,
        "instock stock stockquantity quantityinstock stockcount stockamount inventory quantity qty bestand lagerbestand \
         lagerantal",
    ),
    (Field::Visibility, "visibility status published active isforsale"),
    (
        Field::Shipping,
        "shipping shippingcost shippingcosts shippingprice deliveryprice deliverycost* versandkosten* \
         gastosdeenvío* fraisdeport fragt fragtomk frakt",
    ),
    (
        Field::Size,
        "size fashionsize größe groesse talla taille taglia maat størrelse storlek rozmiar velikost размер",
    ),
    (Field::Colour, "color colour farbe couleur colore kleur farve farge färg kolor barva цвет"),
    (Field::Parent, "itemgroupid groupid parentid parentproductid parentsku"),
    (
        Field::Prose,
        "description desc shortdescription beschreibung descripción category categorypath producttype",
    ),
    (Field::Group, "attrs attributes params parameters fields variants variations text uri"),
    (Field::Variant, "variant variation"),
];

/// An unknown name that holds one of these may be the price, so a message offers it to the operator.
pub(super) const PRICE_WORDS: &str = "price preis precio prix prezzo preço prijs pris cena цена";
