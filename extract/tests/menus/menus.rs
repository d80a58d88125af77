use mannerly_extract::{Offer, menu};

use crate::{check, context, describe, print};

fn read(body: &str) -> Vec<Offer> {
    menu::from_html(format!("<meta charset=utf-8>{body}<footer>Carta</footer>").as_bytes(), &context())
        .unwrap()
        .offers
}

#[test]
fn price_wordings() {
    let cases = [
        ("Zapatos 40 €", ""),
        ("Café 2.70€", "Café: price=2.70"),
        ("Pulpo ...... 12,50 €", "Pulpo: price=12.50"),
        ("Pulpo 12'50", "Pulpo: price=12.50"),
        ("Pulpo 12€50", "Pulpo: price=12.50"),
        ("Pulpo 12<sup>50</sup> €", "Pulpo: price=12.50"),
        ("Pulpo <s>15 €</s> 12 €", "Pulpo: price=12.00"),
        ("Queso extra +0.50€", ""),
        ("Huevo frito con jamón suplemento 1,50 €", ""),
        ("Käse Aufpreis 1,50", ""),
        ("Cerveza 0,0 2,70 €", "Cerveza 0,0: price=2.70"),
        ("Lubina S/M", "Lubina:"),
        ("Lubina según mercado", "Lubina:"),
        ("Zander Tagespreis", "Zander:"),
        ("Ostra 3,50 €/ud.", "Ostra: price=3.50 quantity=ud."),
        ("Chuletón 48 €/kg", "Chuletón: price=48.00 quantity=kg unit=kg unit_price=48.00"),
        ("Paella 14 € por persona", "Paella: price=14.00 quantity=por persona"),
        ("Menú del día desde 12 €", "Menú del día: from_price=true price=12.00"),
        (
            "Jamón ½ ración 9 € ración 16 €",
            "Jamón: price=9.00 quantity=½ ración | Jamón: price=16.00 quantity=ración",
        ),
        ("Jamón 4 € tapa / 9 € media", "Jamón: price=4.00 quantity=tapa | Jamón: price=9.00 quantity=media"),
        ("Flan 4 €<p>IVA incluido", "Flan: price=4.00 vat_included=true"),
        ("Flan 4 €<p>IVA no incluido", "Flan: price=4.00 vat_included=false"),
        ("Café 1,20 · Té verde 1,30", "Café: price=1.20 | Té verde: price=1.30"),
        ("Gulasch 12,5", "Gulasch: price=12.50"),
        ("Gulasch 12,–", "Gulasch: price=12.00"),
        ("Gulasch 12.-", "Gulasch: price=12.00"),
        ("Steak ab 19,90", "Steak: from_price=true price=19.90"),
        ("Knödel je 2,50", "Knödel: price=2.50"),
        ("Fondue 24,00 € p. P.", "Fondue: price=24.00 quantity=p. P."),
        ("Salat klein 4,50 groß 7,90", "Salat: price=4.50 quantity=klein | Salat: price=7.90 quantity=groß"),
        ("Pils 0,33 l 3,20", "Pils: price=3.20 quantity=0,33 l"),
        ("23. Schnitzel 1,2,a 12,50", "Schnitzel: price=12.50"),
        ("104 Ente<sup>1,12</sup> (a,c) 12,50", "Ente: price=12.50"),
        (
            "Suppe kcal 662 € 4,40 / € 5,50",
            "Suppe: price=4.40 quantity=price 1 | Suppe: price=5.50 quantity=price 2",
        ),
        ("Küche 11.30 - 14.00 Uhr", ""),
        ("Abierto de 13.00 a 16.00", ""),
        ("Samstag ab 17.30", ""),
        ("Reservas 912.34.56.78", ""),
        ("Sommerfest am 12.07. im Hof", ""),
        ("Riesling 0,75 l 12,5 % vol", ""),
        ("Mindestbestellwert 15,00 €", ""),
    ];
    check(&cases, |line| read(&format!("<p>{line}</p>")));
}

#[test]
fn page_layouts() {
    let both = "Flan: price=4.00 section=Dulces | Tarta: price=5.00 section=Dulces";
    let cases = [
        ("<ul><li>Flan <span>4 €</span><li>Tarta <span>5 €</span></ul>", both),
        ("<p>Flan<br>Sí</p><p>4 €</p><p>Tarta<br>Rica</p><p>5 €</p>", both),
        (
            "<h3>Menú del día</h3><p>Dos platos<p>Precio: 13 €<p>Flan 4 €",
            "Menú del día: price=13.00 section=Dulces | Flan: price=4.00 section=Dulces",
        ),
        ("<dl><dt>Flan<dd>Con nata<dd>4 €<dt>Tarta<dd>5 €</dl>", both),
        ("<h4>Flan</h4><p>4 €</p><p>Con nata</p><h4>Tarta</h4><p>5 €</p>", both),
        ("<p><b>Flan</b> Con nata 4 €</p><p><b>Tarta</b> Casera 5 €</p>", both),
        ("<div><p>4 €<h4>Flan</h4></div><div><p>5 €<h4>Tarta</h4></div>", both),
        ("<div><p>Flan<p>Con nata<p class=price>4</div><div><p>Tarta<p>Casera<p class=price>5</div>", both),
        ("<table><tr><td>1<td>Flan<td>Con nata<td>4,00<tr><td>2<td>Tarta<td>Casera<td>5,00</table>", both),
        (
            "<table><tr><th><th>Tapa<th>Media<th>Ración<tr><td>Flan<td>3,00<td>-<td>9,00<tr><td>Tarta<td><td>6,00<td></table>",
            "Flan: price=3.00 quantity=Tapa section=Dulces | Flan: price=9.00 quantity=Ración section=Dulces | \
             Tarta: price=6.00 quantity=Media section=Dulces",
        ),
    ];
    check(&cases, |body| read(&format!("<h2>Dulces</h2>{body}")));
}

#[test]
fn markup_comes_before_the_visible_menu() {
    let cases = [
        (
            r##"<script type="application/ld+json">[{"@type":"MenuItem","@id":"#f","name":"Flan","offers":{"price":"4.50"}},
            {"@type":"MenuSection","name":"Postres","hasMenuItem":{"@id":"#f"}}]</script><p>Tarta 5 €"##,
            "Flan: price=4.50 section=Postres",
        ),
        (
            r#"<div itemscope itemtype="https://schema.org/MenuSection"><h2 itemprop=name>Suppen</h2>
            <div itemprop=hasMenuItem itemscope itemtype="https://schema.org/MenuItem"><b itemprop=name>Brühe</b>
            <p itemprop=offers itemscope><meta itemprop=price content=4.50></div></div>"#,
            "Brühe: price=4.50 section=Suppen",
        ),
        (
            r#"<script type="application/ld+json">{"@type":"Menu","hasMenuItem":
            {"@type":"MenuItem","name":"Pan &amp; vino","offers":{"price":"1.250 €"}}}</script>"#,
            "Pan & vino: price=1250",
        ),
    ];
    check(&cases, read);
}

#[test]
fn a_huge_line_is_left_out() {
    let page =
        format!("<h1>Carta</h1><p>Tortilla 6,50 €<p>{}<p>Croquetas 7,00 €", "Sopa 1,50 € ".repeat(2000));
    let names: Vec<_> = read(&page).into_iter().filter_map(|dish| dish.name).collect();
    assert_eq!(names, ["Tortilla", "Croquetas"]);
}

#[test]
fn a_price_list_is_no_menu() {
    let page = "<h1>Friseur</h1><p>Waschen 8,00 €<p>Schneiden 24,00 €";
    assert_eq!(menu::from_html(page.as_bytes(), &context()).unwrap().offers, []);
    assert!(!menu::looks_like_menu(page));
    assert!(menu::looks_like_menu("<p>Gulasch 8,00 €<p>Schnitzel 14,00 €"));
    assert!(menu::looks_like_menu("Gulasch 8,00 €\nSchnitzel 14,00 €"));
}

#[test]
fn links_are_ranked() {
    let rank =
        |path: &str, text| menu::link_promise(&format!("https://bar.example{path}").parse().unwrap(), text);
    let best_first = [
        rank("/files/speisekarte_2025.pdf", ""),
        rank("/p/7", "Nuestra carta"),
        rank("/mittagstisch", ""),
        rank("/Getr%C3%A4nkekarte", ""),
        rank("/historia", "Historia"),
        rank("/aviso-legal", ""),
        rank("/carta.jpg", "Carta"),
    ];
    assert!(best_first.is_sorted_by(|a, b| a > b), "{best_first:?}");
}

#[test]
fn two_printed_columns_with_the_prices_drawn_last() {
    let pages = print(&[
        (40., 80., 16., "Vom Grill"),
        (320., 80., 16., "Danach"),
        (40., 110., 11., "Rumpsteak"),
        (40., 123., 9., "Mit Kräuterbutter"),
        (40., 150., 11., "Bratwurst"),
        (320., 110., 11., "Apfelstrudel"),
        (320., 123., 11., "Käsekuchen"),
        (320., 136., 11., "Eisbecher"),
        (320., 149., 9., "Drei Kugeln"),
        (250., 110., 11., "24,50"),
        (256., 150., 11., "9,80"),
        (530., 110., 11., "5,50"),
        (530., 123., 11., "4,20"),
        (530., 136., 11., "6,00"),
        (40., 800., 9., "Täglich 11.30 - 22.00 Uhr, Tel. 0921 12345"),
    ]);
    let expected = [
        "Rumpsteak: price=24.50 section=Vom Grill",
        "Bratwurst: price=9.80 section=Vom Grill",
        "Apfelstrudel: price=5.50 section=Danach",
        "Käsekuchen: price=4.20 section=Danach",
        "Eisbecher: price=6.00 section=Danach",
    ];
    assert_eq!(describe(&pages.offers(&context()).offers), expected);
}

#[test]
fn printed_portion_columns_with_gaps() {
    let pages = print(&[
        (40., 80., 16., "Para picar"),
        (380., 80., 10., "Tapa"),
        (440., 80., 10., "Media"),
        (500., 80., 10., "Ración"),
        (40., 110., 11., "Croquetas"),
        (380., 110., 11., "3,00"),
        (440., 110., 11., "6,00"),
        (500., 110., 11., "10,00"),
        (40., 130., 11., "Pulpo"),
        (500., 130., 11., "18,00"),
    ]);
    let expected = [
        "Croquetas: price=3.00 quantity=Tapa section=Para picar",
        "Croquetas: price=6.00 quantity=Media section=Para picar",
        "Croquetas: price=10.00 quantity=Ración section=Para picar",
        "Pulpo: price=18.00 quantity=Ración section=Para picar",
    ];
    assert_eq!(describe(&pages.menu(&context()).offers), expected);
}

#[test]
fn printed_prices_under_or_after_the_description() {
    for (x, drop) in [(285., 28.), (500., 14.), (500., 28.)] {
        let pages = print(&[
            (260., 70., 18., "Postres"),
            (255., 100., 12., "Tarta de queso"),
            (250., 114., 9., "Con frutos del bosque"),
            (x, 100. + drop, 11., "6,50 €"),
            (265., 160., 12., "Flan casero"),
            (275., 174., 9., "Con nata"),
            (x, 160. + drop, 11., "4,00 €"),
        ]);
        let expected =
            ["Tarta de queso: price=6.50 section=Postres", "Flan casero: price=4.00 section=Postres"];
        assert_eq!(describe(&pages.menu(&context()).offers), expected, "{x} {drop}");
    }
}

#[test]
fn a_surcharge_is_no_dish_and_takes_no_name() {
    let cases = [
        (
            "<div><h3>Pizza</h3><p>Queso extra +1 €</p><p>9 €</p></div><div><h3>Sopa</h3><p>5 €</p></div>",
            "Pizza: price=9.00 | Sopa: price=5.00",
        ),
        ("<div><h3>Queso extra</h3><p>+1 €</p></div><div><h3>Sopa</h3><p>5 €</p></div>", "Sopa: price=5.00"),
        ("<p>Sopa 5 €<p>Suplemento de terraza 1 €", "Sopa: price=5.00"),
    ];
    check(&cases, read);
}

#[test]
fn a_page_says_how_many_dishes_were_left_out() {
    let page =
        "<meta charset=utf-8><div><p>7,00 €</p></div><hr><ul><li>Gulasch 8,00 €<li>Schnitzel 14,00 €</ul>";
    let reading = menu::from_html(page.as_bytes(), &context()).unwrap();
    assert_eq!(reading.offers.len(), 2);
    assert_eq!(reading.notes, ["1 dish was left out, because its name or price is unclear"]);
}
