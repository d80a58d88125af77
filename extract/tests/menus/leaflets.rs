use crate::{context, describe, print};

type Piece = (f32, f32, f32, &'static str);

/// Kroner in 40 points, with the øre small and raised.
fn price(x: f32, y: f32, kroner: &'static str, ore: &'static str) -> [Piece; 2] {
    [(x, y, 40., kroner), (x + 22.3 * kroner.len() as f32 + 2., y - 15., 18., ore)]
}

/// Reads the pieces in two drawing orders, which must agree.
fn read(mut pieces: Vec<Piece>) -> Vec<String> {
    let offers = print(&pieces).offers(&context()).offers;
    pieces.sort_by_key(|piece| piece.3);
    assert_eq!(print(&pieces).leaflet(&context()).offers, offers);
    describe(&offers)
}

#[test]
fn a_grid_wherever_its_tiles_put_the_price() {
    let goods = [
        ("Kaffe", "39", "90"),
        ("Laks", "99", "00"),
        ("Egg", "34", "50"),
        ("Brød", "25", "00"),
        ("Smør", "42", "90"),
        ("Ost", "89", "90"),
    ];
    // The name's and the price's place in a tile of 270 by 200.
    for (name, at) in [
        ((0., 20.), (0., 185.)),
        ((0., 170.), (0., 45.)),
        ((0., 100.), (190., 110.)),
        ((0., 20.), (190., 185.)),
        ((150., 100.), (0., 110.)),
    ] {
        let mut pieces =
            vec![(30., 40., 26., "Ukens tilbud"), (30., 780., 12., "Velkommen til en hyggelig handel")];
        let mut expected = Vec::new();
        for (index, (good, kroner, ore)) in goods.into_iter().enumerate() {
            let (x, y) = (30. + 270. * (index % 2) as f32, 80. + 200. * (index / 2) as f32);
            pieces.extend([
                (x + name.0, y + name.1, 13., good),
                (x + name.0, y + name.1 + 13., 9., "Flere typer, 500 g"),
            ]);
            pieces.extend(price(x + at.0, y + at.1, kroner, ore));
            expected.push(format!("{good}: price={kroner}.{ore} quantity=500 g"));
        }
        assert_eq!(read(pieces), expected, "{name:?} {at:?}");
    }
}

#[test]
fn irregular_tiles_with_every_kind_of_deal() {
    let mut pieces = vec![
        (40., 100., 18., "Fersk"),
        (40., 120., 18., "kyllingfilet"),
        (40., 136., 9., "800 g, kr 124,88/kg"),
        (200., 215., 10., "Før 149,90"),
        (275., 170., 16., "-33%"),
        (400., 90., 30., "3 for 2"),
        (400., 130., 12., "Yoghurt"),
        (400., 142., 9., "4x125 g"),
        (40., 340., 10., "MEDLEMSPRIS"),
        (140., 360., 12., "Cola"),
        (140., 372., 9., "6x1,5 l + pant"),
        (140., 383., 9., "Ikke medlem? 119,00"),
        (380., 330., 12., "Alle bleier"),
        (380., 380., 36., "-40"),
        (434., 368., 18., "%"),
        (60., 560., 12., "Pizza"),
        (60., 572., 9., "PARTIVARE"),
        (60., 605., 14., "3 FOR"),
        (60., 645., 40., "100"),
        (128., 645., 20., ",-"),
        (350., 560., 12., "Druer"),
        (350., 635., 9., "PR KG"),
    ];
    pieces.extend(
        [price(200., 200., "99", "90"), price(40., 380., "79", "00"), price(350., 620., "49", "90")].concat(),
    );
    let expected = [
        "Fersk kyllingfilet: percent_off=33 price=99.90 quantity=800 g unit=kg unit_price=124.88 was_price=149.90",
        "Yoghurt: multi_buy=3 for 2 quantity=4x125 g",
        "Alle bleier: percent_off=40",
        "Cola: member_price=79.00 plus_deposit=true price=119.00 quantity=6x1,5 l",
        "Pizza: multi_buy=3 for 100.00 reservations=PARTIVARE",
        "Druer: price=49.90 unit=kg unit_price=49.90",
    ];
    assert_eq!(read(pieces), expected);
}

#[test]
fn one_leaflet_mixes_periods() {
    let mut pieces = vec![
        (40., 40., 20., "Kundeavis uke 42"),
        (400., 40., 10., "Region Øst"),
        (40., 100., 12., "Kaffe"),
        (320., 100., 12., "Laks"),
        (320., 165., 8., "Gjelder t.o.m. 15.10."),
        (40., 400., 20., "Kun torsdag–lørdag"),
        (40., 460., 12., "Reker"),
        (40., 820., 7., "Vi tar forbehold om trykkfeil."),
    ];
    pieces.extend(
        [price(40., 150., "39", "90"), price(320., 150., "99", "00"), price(40., 510., "129", "00")].concat(),
    );
    let line = |name, price, from, to| {
        format!(
            "{name}: area=Øst price={price} reservations=Vi tar forbehold om trykkfeil valid_from=2025-10-{from} valid_to=2025-10-{to}"
        )
    };
    assert_eq!(
        read(pieces),
        [line("Kaffe", "39.90", 13, 19), line("Laks", "99.00", 13, 15), line("Reker", "129.00", 16, 18)]
    );
}

#[test]
fn a_shadow_is_read_once_and_a_nameless_price_not_at_all() {
    let mut pieces =
        vec![(40., 100., 12., "Kaffe"), (40., 112., 9., "250 g. Før 49,90"), (300., 820., 9., "2")];
    pieces.extend(
        [price(40., 160., "39", "90"), price(41., 161., "39", "90"), price(400., 600., "15", "00")].concat(),
    );
    assert_eq!(read(pieces), ["Kaffe: price=39.90 quantity=250 g was_price=49.90"]);
}

#[test]
fn a_plain_list() {
    let pieces = vec![
        (40., 60., 18., "Tilbud"),
        (40., 100., 11., "Kaffe 250 g"),
        (400., 100., 11., "kr 39,90"),
        (40., 116., 11., "Laks 400 g"),
        (400., 116., 11., "kr 99,00"),
        (40., 132., 11., "Egg 12 pk"),
        (400., 132., 11., "kr 34,50"),
    ];
    assert_eq!(
        read(pieces),
        [
            "Kaffe: price=39.90 quantity=250 g",
            "Laks: price=99.00 quantity=400 g",
            "Egg: price=34.50 quantity=12 pk"
        ]
    );
}

#[test]
fn a_header_row_says_what_the_columns_hold() {
    let rows = [
        ["Vare", "Mengde", "Før", "Nå", "Du sparer"],
        ["Ost", "Tine, 1 kg", "129,90", "109", "20,90"],
        ["Fersk laksefilet uten skinn", "400 g", "119,90", "99,00", "20,90"],
        ["Egg", "12 pk", "44,50", "34,50", "10,00"],
    ];
    let mut pieces = vec![(40., 60., 18., "Tilbud")];
    for (y, row) in [100., 113., 126., 139.].into_iter().zip(rows) {
        pieces.extend([40., 220., 340., 410., 480.].into_iter().zip(row).map(|(x, text)| (x, y, 11., text)));
    }
    let expected = [
        "Ost: price=109.00 quantity=1 kg was_price=129.90",
        "Fersk laksefilet uten skinn: price=99.00 quantity=400 g was_price=119.90",
        "Egg: price=34.50 quantity=12 pk was_price=44.50",
    ];
    assert_eq!(read(pieces), expected);
}

#[test]
fn a_heading_or_slogan_close_above_is_no_name() {
    let goods = [("Kaffe", "kr 39,90"), ("Laks", "kr 99,00"), ("Egg", "kr 34,50")];
    let mut list = vec![(40., 70., 18., "Nærbutikkens tilbud"), (40., 86., 11., "Åpent 07.00–23.00")];
    let mut tiles = vec![(40., 40., 26., "Tilbud")];
    for (nth, (name, amount)) in (0u8..).zip(goods) {
        let (x, y) = (40. + 180. * f32::from(nth), 104. + 30. * f32::from(nth));
        list.extend([(40., y, 13., name), (400., y, 13., amount), (40., y + 12., 9., "Flere typer, 500 g")]);
        tiles.extend([
            (x, 100., 14., "Best i test"),
            (x, 115., 11., name),
            (x, 127., 9., "Flere typer, 500 g"),
            (x, 160., 30., amount),
        ]);
    }
    let expected = [
        "Kaffe: price=39.90 quantity=500 g",
        "Laks: price=99.00 quantity=500 g",
        "Egg: price=34.50 quantity=500 g",
    ];
    assert_eq!(read(list), expected);
    assert_eq!(read(tiles), expected);
}

#[test]
fn a_row_without_a_header_is_one_offer() {
    let rows = [["Ost", "Tine, 1 kg", "kr 109,-", "Før 129,90"], ["Laks", "400 g", "kr 99,-", "Før 119,90"]];
    for columns in [[40., 200., 340., 440.], [140., 260., 40., 440.]] {
        let mut pieces = vec![(40., 60., 18., "Tilbud")];
        for (y, row) in [100., 114.].into_iter().zip(rows) {
            pieces.extend(columns.into_iter().zip(row).map(|(x, text)| (x, y, 11., text)));
        }
        let expected = [
            "Ost: price=109.00 quantity=1 kg was_price=129.90",
            "Laks: price=99.00 quantity=400 g was_price=119.90",
        ];
        assert_eq!(read(pieces), expected);
    }
}
