"""Menus and leaflets as HTML, for Chromium to print."""

from random import Random

from dishes import FONTS, Dish, Menu, Section, Type

ENGLISH = ["Fried fish with potatoes", "Homemade stew", "Grilled vegetables, herbs and cheese"]


def css(look: Type) -> str:
    return (
        f"font:{'italic' * look.italic} {'bold' * look.bold} {look.size}pt '{look.font}';"
        f"color:#{look.colour};letter-spacing:{look.spacing}em;"
        f"text-transform:{'uppercase' if look.capitals else 'none'}"
    )


def row(menu: Menu, words: str, prices: list[str], below: str = "") -> str:
    if menu.place in ("inline", "below", "above"):
        price = f"<span class=p>{' &nbsp;|&nbsp; '.join(prices)}</span>"
        if menu.place == "inline":
            return f"<div>{words} &nbsp;{price}</div><div>{below}</div>"
        text = f"<div>{words}</div><div>{below}</div>"
        return f"{text}<div>{price}</div>" if menu.place == "below" else f"<div>{price}</div>{text}"
    cells = "".join(f"<div class='p cell'>{price}</div>" for price in prices)
    if menu.place == "before":
        return f"<div class=row>{cells}<div class=grow>{words}<div>{below}</div></div></div>"
    if menu.place == "cells" and menu.columns == 1:
        return (
            f"<div class=row><div style='width:32%'>{words}</div><div class=grow>{below}</div>{cells}</div>"
        )
    if menu.place in ("last", "cells"):
        align = "last baseline" if menu.place == "last" else "center"
        text = f"<div class=grow>{words}<div>{below}</div></div>"
        return f"<div class=row style='align-items:{align}'>{text}{cells}</div>"
    dots = f"<div class='grow dots d'>{'.' * 200 * menu.leaders}</div>"
    return f"<div class=row><div>{words}</div>{dots}{cells}</div><div>{below}</div>"


def entry(menu: Menu, section: Section, dish: Dish, number: int) -> str:
    first, _, rest = dish.name.partition(" ")
    name = f"<span style='font-weight:400'>{first}</span> {rest}" if menu.key_word and rest else dish.name
    name = f'<span style="{css(menu.name_type(section))}">{f"{number}. " * menu.numbered}{name}</span>'
    if dish.codes:
        name += (
            f"<sup class=d>{dish.codes}</sup>"
            if menu.raised_codes
            else f" <span class=d>({dish.codes})</span>"
        )
    below = f"<span class=d>{dish.description}</span>"
    if menu.translated:
        below += f"<div class=d style='font-style:italic;color:#357'>{menu.random.choice(ENGLISH)}</div>"
    if menu.run_in:
        name, below = f"{name} {below}", ""
    prices = [menu.amount(cents) for cents in dish.cents]
    if section.sizes and not menu.size_columns:
        prices = [f"{size} &nbsp;{price}" for size, price in zip(section.sizes, prices, strict=True)]
        if menu.place not in ("inline", "below", "above"):
            return row(menu, name, prices[:1], below) + row(menu, "", prices[1:])
    extras = [
        row(menu, f"<span class=d>&ndash; {words}</span>", [menu.amount(cents)])
        for words, cents in dish.extras
    ]
    return row(menu, name, prices, below) + "".join(extras)


def menu_page(menu: Menu) -> str:
    body, number = "", 0
    for section in menu.sections:
        body += f"<section><h2>{section.heading}</h2><div class=list>"
        if section.sizes and menu.size_columns:
            cells = "".join(f"<div class='d cell'>{size}</div>" for size in section.sizes)
            body += f"<div class=row><div class=grow></div>{cells}</div>"
        for dish in section.dishes:
            number += 1
            body += f"<article>{entry(menu, section, dish, number)}</article>"
        body += f"</div><p class=d>{section.note}</p></section>"
    columns = f"columns:{menu.columns};column-gap:{menu.random.choice([16, 28, 44])}pt"
    if menu.columns > 1 and menu.chance(0.3):
        columns = f"display:grid;grid-template-columns:repeat({menu.columns},minmax(0,1fr));gap:0 26pt"
    rules = f"main{{{columns}}}"
    if menu.frame == "bands" and not menu.size_columns:
        rules = f"section:not(:nth-child(3)) .list{{columns:{menu.columns};column-gap:28pt}}"
    elif menu.frame == "cards" and not menu.size_columns:
        rules = f".list{{display:grid;grid-template-columns:repeat({menu.columns},minmax(0,1fr));gap:0 28pt}}"
    elif menu.frame == "margin" and menu.columns == 1:
        rules = "section{display:grid;grid-template-columns:25% 1fr;gap:0 20pt} section h2{margin:0}"
    if menu.place == "right" and menu.gap > 3:
        rules += f".p{{position:relative;top:{menu.drift}pt}}"
    return f"""<style>@page{{size:A4 {"landscape" * (menu.columns == 3)};margin:15mm}}
    body{{{css(menu.text)};text-transform:none;letter-spacing:0;
    text-align:{"center" if menu.centred else "left"}}}
    {rules} h1{{text-align:center;font-size:26pt}}
    h2{{{css(menu.heading)};margin:14pt 0 6pt;break-after:avoid}}
    .d{{{css(menu.text)}}} .p{{{css(menu.price)};text-transform:none}} sup.d{{font-size:6pt}}
    article{{margin-bottom:{menu.gap}pt;break-inside:avoid}} .row{{display:flex;align-items:baseline;gap:8pt}}
    .grow{{flex:1}} .dots{{overflow:hidden;white-space:nowrap;text-overflow:'';width:0}}
    .cell{{min-width:42pt;white-space:nowrap;text-align:{"left" if menu.place == "before" else "right"}}}
    </style><h1>{menu.title}</h1><p>{menu.story}</p>
    <main>{body}</main><p style='text-align:center;font-size:8pt'>{menu.foot}"""


GOODS = (
    "Kjøttdeig|Norvegia|Kaffe filtermalt|Laksefilet uten skinn|Grillpølser|Appelsinjuice|Grovbrød|"
    "Frossenpizza|Fersk kyllingfilet naturell|Yoghurt|Meierismør|Potetgull|Jordbærsyltetøy|"
    "Torsk i blokk|Havregryn|Leverpostei"
)


def leaflet_page(random: Random) -> tuple[str, list[tuple[str, int]]]:
    columns, size = random.choice([2, 3, 3, 4]), random.choice([9, 10, 12])
    form = random.choice(["above", "below", "below", "beside", "corner", "table"])
    raised, tiles, labels = random.random() < 0.7, [], []
    for good in random.sample(GOODS.split("|"), 4 * columns if columns < 4 else 12):
        cents, grams = (
            random.randint(12, 149) * 100 + random.choice([0, 90, 90, 50]),
            random.choice([250, 400, 750]),
        )
        labels.append((good, cents))
        kroner, ore = divmod(cents, 100)
        unit = f"{cents * 10 / grams:.2f}".replace(".", ",")
        before = f"Før {kroner + 15},90" * (random.random() < 0.5)
        if form == "table":
            tiles.append(f"<tr><td class=n>{good}<td>{grams} g<td>{kroner},{ore:02}<td>{unit}/kg<td>{before}")
            continue
        price = f"{kroner}<sup>{ore:02}</sup>" if raised else f"{kroner},{ore or '-'}"
        brand = random.choice(["", "Fjellgeit, ", "Flere varianter. "])
        text = f"<div><div class=n>{good}</div>{brand}{grams} g<br>{unit} pr. kg<br>{before}</div>"
        wide = " style='grid-column:span 2'" * (random.random() < 0.1)
        tiles.append(f"<article{wide}>{text}<div class=p>{price}</div></article>")
    flow = {"above": "column-reverse", "beside": "row"}.get(form, "column")
    name = Type(random.choice(FONTS), size + random.choice([0, 1, 3]), True, capitals=random.random() < 0.5)
    body = f"<table>{''.join(tiles)}</table>" if form == "table" else f"<main>{''.join(tiles)}</main>"
    page = f"""<style>@page{{size:A4;margin:10mm}} body,td{{font:{size}pt '{name.font}'}} .n{{{css(name)}}}
    main{{display:grid;grid-template-columns:repeat({columns},1fr);gap:12pt}} table{{width:100%}}
    article{{display:flex;flex-direction:{flow};min-height:140pt;break-inside:avoid;gap:4pt;
    justify-content:{random.choice(["space-between", "flex-end", "center"])};
    text-align:{random.choice(["left", "left", "center"])}}} sup{{font-size:45%;vertical-align:.8em}}
    .p{{font:bold {random.choice([22, 30, 40])}pt/1 Lato;color:#c00;
    {"text-align:right" * (form == "corner")}}}
    </style><h1>Ukens tilbud uke 12</h1>{body}<p>Vi tar forbehold om trykkfeil."""
    return page, labels
