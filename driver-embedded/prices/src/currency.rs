//! Currency codes and signs.

pub type Code = [u8; 3];

const ISO_4217: &str = "\
    AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD \
    CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF \
    GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT \
    LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR \
    NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP \
    STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF \
    XPF YER ZAR ZMW ZWG";

/// The currency that a code or sign stands for.
pub fn code(text: &str) -> Option<Code> {
    let text = match text {
        "€" | "euro" | "Euro" | "EURO" => "EUR",
        "£" => "GBP",
        "Kč" | "kč" | "KČ" | "Kc" | "kc" => "CZK",
        "zł" | "zl" => "PLN",
        "Ft" => "HUF",
        _ => text,
    };
    let code = Code::try_from(text.as_bytes()).ok()?.map(|letter| letter.to_ascii_uppercase());
    is_among(code, ISO_4217).then_some(code)
}

/// Whether it marks money, but in more than one currency.
pub fn is_shared_sign(text: &str) -> bool {
    matches!(text, "$" | "kr" | "kr." | "Kr" | "Kr." | "lei")
}

/// Whether the mark in `1.299` or `1,299` is a decimal one, if this currency's shops agree on that.
pub fn is_decimal_mark(mark: char, currency: Code) -> Option<bool> {
    let dot_is_decimal = "GBP USD AUD NZD CAD CHF INR JPY CNY KRW HKD SGD TWD MYR PHP THB ILS AED SAR MXN";
    if is_among(currency, dot_is_decimal) {
        Some(mark == '.')
    } else if is_among(currency, "CLP COP IDR ISK PYG VND") {
        Some(false)
    } else {
        (mark == '.' && is_among(currency, "KWD BHD OMR JOD TND LYD")).then_some(true)
    }
}

fn is_among(code: Code, list: &str) -> bool {
    list.as_bytes().chunks(4).any(|entry| entry.starts_with(&code))
}
