//! Currency codes, signs and words.

/// In alphabetical order, each followed by a space.
const ISO_4217: &str = "AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP \
    BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD \
    GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK \
    LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB \
    PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS \
    TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ";

/// The ISO 4217 code in a field meant for one: `EUR`, `eur` or `€`, but not `$` or `kr`.
pub fn currency(text: &str) -> Option<&'static str> {
    let text = text.trim();
    code(&text.to_ascii_uppercase()).or_else(|| mark(text).flatten())
}

fn code(text: &str) -> Option<&'static str> {
    let [a, b, c] = *text.as_bytes() else { return None };
    let (codes, _) = ISO_4217.as_bytes().as_chunks::<4>();
    let index = codes.binary_search_by_key(&(a, b, c), |code| (code[0], code[1], code[2])).ok()?;
    Some(&ISO_4217[4 * index..][..3])
}

/// `Some` if the word marks money, holding the currency if the word has only one.
pub(super) fn mark(word: &str) -> Option<Option<&'static str>> {
    if let Some(code) = code(word) {
        return Some(Some(code));
    }
    Some(Some(match word.trim_end_matches('.').to_lowercase().as_str() {
        "€" | "eur" | "euro" | "euros" | "eura" | "евро" => "EUR",
        "£" | "gbp" => "GBP",
        "us$" | "$us" | "u$s" | "usd$" | "usd" => "USD",
        "a$" | "au$" | "aud$" => "AUD",
        "ca$" | "can$" | "cad$" | "cdn$" => "CAD",
        "nz$" => "NZD",
        "hk$" => "HKD",
        "s$" | "sg$" => "SGD",
        "nt$" => "TWD",
        "mx$" => "MXN",
        "r$" => "BRL",
        "kč" | "kc" | "czk" => "CZK",
        "zł" | "zl" | "pln" => "PLN",
        "ft" if word.starts_with('F') => "HUF",
        "dkk" | "dkr" => "DKK",
        "sek" | "skr" => "SEK",
        "nok" | "nkr" => "NOK",
        "chf" | "sfr" => "CHF",
        "ron" => "RON",
        "лв" => "BGN",
        "₽" => "RUB",
        "грн" | "₴" => "UAH",
        "₸" | "тг" => "KZT",
        "₺" | "tl" => "TRY",
        "₹" => "INR",
        "₪" => "ILS",
        "₩" | "원" => "KRW",
        "円" => "JPY",
        "₫" | "đ" | "vnđ" => "VND",
        "฿" | "บาท" => "THB",
        "₱" => "PHP",
        "₦" => "NGN",
        "৳" => "BDT",
        "rp" => "IDR",
        "rm" => "MYR",
        "ksh" => "KES",
        "kd" | "د.ك" => "KWD",
        "ر.س" => "SAR",
        "د.إ" => "AED",
        "ج.م" => "EGP",
        "$" | "c$" | "kr" | "kroner" | "kronor" | "fr" | "¥" | "￥" | "元" | "lei" | "руб" | "рублей"
        | "р" | "rs" | "₨" | "kn" | "din" | "дин" | "ден" | "ریال" | "ريال" | "تومان" | "درهم" | "جنيه" =>
        {
            return Some(None);
        }
        "r" if word == "R" => return Some(None),
        _ => return None,
    }))
}

/// How a currency's shops write amounts, which decides what `1.249` is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// The coin is a thousandth.
    Thousandths,
    /// A dot marks decimals and a comma thousands.
    DecimalDot,
    /// Prices are whole and large, and a dot marks thousands.
    Whole,
    Mixed,
}

impl Notation {
    pub fn of(currency: Option<&str>) -> Self {
        match currency.unwrap_or_default() {
            "KWD" | "BHD" | "OMR" | "JOD" | "TND" | "LYD" => Self::Thousandths,
            "GBP" | "USD" | "AUD" | "NZD" | "CAD" | "CHF" | "INR" | "JPY" | "CNY" | "KRW" | "HKD" | "SGD"
            | "TWD" | "MYR" | "PHP" | "THB" | "ILS" | "AED" | "SAR" | "MXN" => Self::DecimalDot,
            "CLP" | "COP" | "IDR" | "ISK" | "PYG" | "VND" => Self::Whole,
            _ => Self::Mixed,
        }
    }
}

/// Whether `1.249` in a page's text is a little over one. Dollars are also shown by shops that group
/// thousands with a dot.
pub(super) fn dot_is_decimal(code: &str) -> bool {
    code == "GBP" || Notation::of(Some(code)) == Notation::Thousandths
}
