//! HTML tables whose header row says what each column holds.

use mannerly_extract::{menu, weekly};

use crate::{check, context};

/// Rows are parted by `;` and cells by `|`.
fn table(rows: &str) -> String {
    let rows: String = rows.split(';').map(|row| format!("<tr><td>{}", row.replace('|', "<td>"))).collect();
    format!("<meta charset=utf-8><table>{rows}</table><footer>Carta</footer>")
}

#[test]
fn menus() {
    let both = "Gulasch: price=12.00 | Salat: price=7.50";
    let cases = [
        ("Nr.|Gericht|Zusatzstoffe|Preis;1|Gulasch|2,10|12;2|Salat|4,3|7,50", both),
        ("Kategorie|Gericht|Preis;Vom Rind|Gulasch|12,00;Vom Feld|Salat|7,50", both),
        ("Precio|Descripción|Plato;12|Con pan|Gulasch;7,5|Del día|Salat", both),
        ("Gericht|Statt|Preis;Gulasch|14,00|12,00;Salat|9,00|7,50", both),
        (
            "Gericht|Preis klein|Preis groß;Gulasch|8|12;Salat||7,50",
            "Gulasch: price=8.00 quantity=klein | Gulasch: price=12.00 quantity=groß | Salat: price=7.50 quantity=groß",
        ),
    ];
    check(&cases, |rows| menu::from_html(table(rows).as_bytes(), &context()).unwrap().offers);
}

#[test]
fn weekly_offers() {
    let cases = [
        (
            "Kategori|Vare|Førpris|Nå|Kilopris|Du sparer;Drikke|Kaffe|79,90|59|118,00|20,90;Meieri|Ost||89,90|89,90|",
            "Kaffe: price=59.00 unit=kg unit_price=118.00 was_price=79.90 | Ost: price=89.90 unit=kg unit_price=89.90",
        ),
        (
            "Uke 42;Produkt|Pris|Medlemspris|Merknad;Kaffe|59,-|49,-|Verdi 70,-;Ost|89,-||",
            "Kaffe: member_price=49.00 price=59.00 valid_from=2025-10-13 valid_to=2025-10-19 | \
             Ost: price=89.00 valid_from=2025-10-13 valid_to=2025-10-19",
        ),
        (
            "Vare|Pris|Tilbudspris;Kaffe|79,-|59,-;Ost|99,-|89,-",
            "Kaffe: price=59.00 was_price=79.00 | Ost: price=89.00 was_price=99.00",
        ),
        (
            "Vare|Pris pr. kg;Laks|199,-;Torsk|149,-",
            "Laks: price=199.00 unit=kg unit_price=199.00 | Torsk: price=149.00 unit=kg unit_price=149.00",
        ),
    ];
    check(&cases, |rows| weekly::from_html(table(rows).as_bytes(), &context()).unwrap());
}
