"""Made-up German and Spanish menus, and the design choices that both producers share."""

from dataclasses import dataclass, replace
from random import Random

WORDS = {
    "de": {
        "title": "Speisekarte|Gasthaus zur Linde|Unsere Karte",
        "food": "Vorspeisen|Aus der Pfanne|Für den kleinen Hunger|Vom Grill|Klassiker|Süßes zum Schluss",
        "main": "Schnitzel|Rinderroulade|Zanderfilet|Käsespätzle|Gulaschsuppe|Flammkuchen|"
        "Ofenkartoffel|Rumpsteak|"
        "Bunter Salat|Gebratene Entenbrust|Hausgemachte Maultaschen|Apfelstrudel|Pizza Diavolo|2 Weißwürste",
        "kind": "„Wiener Art“|vom Grill|nach Art des Hauses|Spezial|mit Pfifferlingen|auf buntem Marktgemüse|"
        "in feiner Rieslingsoße mit Kräutern aus dem Garten",
        "part": "Bratkartoffeln|Preiselbeeren|frische Kräuter|Röstzwiebeln|Speck|Rahmsoße|"
        "kleiner Salat|Bergkäse",
        "with": "mit|dazu|an",
        "extra": "mit Putenstreifen|mit Garnelen|mit Ziegenkäse",
        "bar": "Getränke|Vom Fass|Offene Weine",
        "drink": "Apfelschorle|Pils|Radler|Cola|Riesling trocken|Hefeweizen|Mineralwasser|"
        "Spätburgunder|Tonic",
        "sizes": "0,2 l|0,4 l",
        "portions": "klein|groß",
        "note": "Alle Gerichte werden frisch zubereitet|Beilagenänderung +1,00 €|"
        "Küche von 11.30 bis 21.30 Uhr|"
        "Als kleine Portion -2,00 €|Fragen Sie nach unserer Tageskarte",
        "story": "Liebe Gäste, "
        "seit 1987 kochen wir für Sie mit Zutaten aus der Region. Mittwoch ist Ruhetag, "
        "sonntags öffnen wir ab 10.30 Uhr. Wir wünschen Ihnen einen guten Appetit.",
        "origin": "Weingut Hügel, Pfalz, 2021|fruchtig, 12,5 % vol.|Brauerei am Markt",
        "foot": "Alle Preise in Euro inkl. MwSt. · Hauptstraße 12 · Tel. 0921 123456",
    },
    "es": {
        "title": "La Carta|Casa Manolo|Nuestra carta",
        "food": "Entrantes|Para compartir|Del mar|De la huerta|A la brasa|Algo dulce",
        "main": "Croquetas|Pulpo|Tortilla|Ensaladilla rusa|Solomillo ibérico|Bacalao confitado|"
        "Arroz negro|Gazpacho|"
        "Patatas bravas|Tarta de queso|Huevos rotos|Calamares|Secreto|Alcachofas",
        "kind": "de la casa|a la gallega|con jamón|al ajillo|de temporada|a la plancha con alioli|"
        "con reducción de Pedro Ximénez y cebolla caramelizada",
        "part": "patatas panaderas|pimientos de Padrón|aceite de oliva|queso manchego|tomate|almendras|setas",
        "with": "con|Con|Servido con",
        "extra": "con huevo|con gambas|con foie",
        "bar": "Bebidas|Bodega|Para beber",
        "drink": "Rioja Crianza|Albariño|Verdejo|Ribera del Duero|Cava Brut|Godello|Mencía joven|"
        "Tinto de verano",
        "sizes": "Copa|Botella",
        "portions": "Media|Ración",
        "note": "Pregunte por nuestras sugerencias|Suplemento en terraza 0,50 €|Cocina de 13.00 a 16.30|"
        "Pan sin gluten +1€|Producto fresco de mercado",
        "story": "Desde 1987 cocinamos con productos de nuestra tierra. Cerramos los lunes. Si tiene alguna "
        "alergia, consulte a nuestro personal (Reglamento 1169/2011).",
        "origin": "D.O. Rueda, 2022|Tempranillo, 14 meses en barrica|100% Garnacha",
        "foot": "IVA incluido · Calle Mayor 8 · Reservas 912 345 678",
    },
}
FONTS = ["Liberation Serif", "Liberation Sans", "Lato", "EB Garamond", "Open Sans", "Carlito", "DejaVu Serif"]


@dataclass
class Dish:
    name: str
    description: str
    codes: str
    cents: list[int]
    extras: list[tuple[str, int]]


@dataclass
class Section:
    heading: str
    note: str
    sizes: list[str]
    dishes: list[Dish]


@dataclass
class Type:
    font: str
    size: float
    bold: bool = False
    italic: bool = False
    capitals: bool = False
    colour: str = "000000"
    spacing: float = 0


class Menu:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.words = WORDS[random.choice(["de", "es"])]
        self.columns = random.choice([1, 1, 2, 2, 3])
        self.place = random.choice(
            ["right", "right", "right", "last", "last", "inline", "below", "before", "cells"]
        )
        self.centred = self.place in ("inline", "below") and self.chance(0.7)
        self.notation = random.choice(
            ["{},{:02} €", "{},{:02} €", "{},{:02}", "€ {},{:02}", "{}.{:02}€", "short"]
        )
        self.numbered = self.place != "before" and self.chance(0.2)
        self.leaders = self.chance(0.25)
        self.run_in = self.chance(0.12)
        self.size_columns = self.place in ("right", "last", "cells") and self.chance(0.5)
        self.gap = random.choice([0, 3, 6, 6, 10, 14])
        self.choose_types()
        self.title, self.foot = self.pick("title"), self.pick("foot")
        self.described = random.choice([0, 0.5, 0.8, 1, 1])
        self.sections = [self.section(heading, False) for heading in random.sample(self.all("food"), 4)]
        self.sections.append(self.section(self.pick("bar"), True))
        self.choose_habits()

    def choose_habits(self) -> None:
        """What hand-made menus do besides listing dishes."""
        self.story = self.words["story"] * self.chance(0.4)
        self.plain_drinks = self.chance(0.3)
        self.translated = self.chance(0.2)
        self.raised_codes = self.chance(0.5)
        self.key_word = self.name.bold and self.chance(0.1)
        self.drift = self.random.choice([0, 0, 0, -5, -3, 4])
        self.frame = self.random.choice(["flow", "flow", "bands", "margin", "cards"])
        if self.place == "below" and self.chance(0.25):
            self.place, self.gap = "above", max(self.gap, 6)
        if self.chance(0.2):
            self.heading = replace(self.name, capitals=True)
        if self.chance(0.3):
            for dish in self.sections[-1].dishes:
                dish.description = self.pick("origin") * (not self.plain_drinks)

    def name_type(self, section: Section) -> Type:
        is_plain = self.plain_drinks and section is self.sections[-1]
        return replace(self.text, italic=False) if is_plain else self.name

    def choose_types(self) -> None:
        random = self.random
        font, size = random.choice(FONTS), random.choice([10, 11, 12]) - self.columns / 2
        colour = random.choice(["8b1a1a", "1f4e79", "b8860b"])
        look = random.choice(["bold", "bold", "bold", "capitals", "capitals", "colour", "size", "plain"])
        self.name = Type(font, size + (look == "size") * 2, look == "bold" or self.chance(0.2))
        self.name.capitals = look == "capitals"
        self.name.spacing = random.choice([0, 0, 0.1, 0.25]) * self.name.capitals
        self.name.colour = colour if look == "colour" else "000000"
        self.text = Type(random.choice([font, font, random.choice(FONTS)]), size - random.choice([0, 1, 2]))
        self.text.italic, self.text.colour = self.chance(0.35), random.choice(["000000", "000000", "666666"])
        if look == "plain":
            self.text, self.gap = self.name, max(self.gap, 6)
        self.price = random.choice([self.name, Type(font, size), Type(font, size, True, colour=colour)])
        self.heading = Type(
            random.choice([font, "Dancing Script"]), self.name.size + random.choice([1, 3, 6]), True
        )
        self.heading.capitals, self.heading.colour = self.chance(0.4), random.choice([colour, "000000"])

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def all(self, kind: str) -> list[str]:
        return self.words[kind].split("|")

    def pick(self, kind: str) -> str:
        return self.random.choice(self.all(kind))

    def section(self, heading: str, drinks: bool) -> Section:
        random = self.random
        sizes = self.all("sizes" if drinks else "portions") if self.chance(0.6 if drinks else 0.12) else []
        dishes = []
        for main in random.sample(self.all("drink" if drinks else "main"), random.randint(3, 7)):
            name = main if drinks or self.chance(0.35) else f"{main} {self.pick('kind')}"
            parts = random.choice([", ", ", ", " | ", " / "]).join(
                random.sample(self.all("part"), random.randint(2, 5))
            )
            description = f"{self.pick('with')} {parts}" if self.chance(0.5) else parts[0].upper() + parts[1:]
            cents = random.randint(3, 28) * 100 + random.choice([0, 0, 50, 50, 90, 80])
            plain = drinks or sizes
            dishes.append(
                Dish(
                    name,
                    description if self.chance(self.described) and not drinks else "",
                    random.choice(["1,3", "a,c,g", "2,11"]) if self.chance(0.12) else "",
                    [cents, cents + 400][: len(sizes) or 1],
                    [(self.pick("extra"), cents + 300)] if not plain and self.chance(0.06) else [],
                )
            )
        return Section(heading, self.pick("note") if self.chance(0.25) else "", sizes, dishes)

    def amount(self, cents: int) -> str:
        if self.notation == "short":
            return f"{cents / 100:g}".replace(".", ",")
        return self.notation.format(*divmod(cents, 100)).replace(" ", "\u00a0")

    def labels(self) -> list[tuple[str, int]]:
        dishes = [dish for section in self.sections for dish in section.dishes]
        return [
            (dish.name, cents)
            for dish in dishes
            for cents in dish.cents + [extra[1] for extra in dish.extras]
        ]
