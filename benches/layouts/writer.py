"""Menus as Word documents, set with tabs and empty lines, for LibreOffice to convert."""

from dataclasses import replace
from pathlib import Path

from dishes import Menu, Type
from docx import Document
from docx.enum.section import WD_SECTION
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph


def add(paragraph: Paragraph, text: str, look: Type, raised: bool = False) -> None:
    run = paragraph.add_run(text)
    font = run.font
    font.name, font.size, font.bold, font.italic = look.font, Pt(look.size), look.bold, look.italic
    font.all_caps, font.superscript, font.color.rgb = look.capitals, raised, RGBColor.from_string(look.colour)
    spacing = OxmlElement("w:spacing", {qn("w:val"): str(int(20 * look.size * look.spacing))})
    run.element.get_or_add_rPr().append(spacing)


def save(menu: Menu, path: Path) -> None:
    document = Document()
    page, width = document.sections[0], 842 if menu.columns == 3 else 595
    page.page_width, page.page_height = Pt(width), Pt(842 + 595 - width)
    page.left_margin = page.right_margin = Pt(45)
    add(page.footer.paragraphs[0], menu.foot, Type(menu.text.font, 8))
    add(document.add_paragraph(), menu.title, Type(menu.heading.font, 24, True))
    add(document.add_paragraph(), menu.story, menu.text)
    columns = OxmlElement("w:cols", {qn("w:num"): str(menu.columns), qn("w:space"): "500"})
    settings = document.add_section(WD_SECTION.CONTINUOUS)._sectPr
    settings.replace(settings.xpath("w:cols")[0], columns)
    right = (width - 90 - 25 * (menu.columns - 1)) / menu.columns - 1
    tabbed = menu.place in ("right", "last", "cells")

    def line(words: list[tuple[str, Type, bool]], prices: list[str]) -> Paragraph:
        paragraph = document.add_paragraph()
        form = paragraph.paragraph_format
        form.space_after, form.line_spacing, form.keep_with_next = Pt(0), 1, True
        form.alignment = WD_ALIGN_PARAGRAPH.CENTER if menu.centred else WD_ALIGN_PARAGRAPH.LEFT
        if menu.place == "before":
            form.left_indent, form.first_line_indent = Pt(85), Pt(-85)
            add(paragraph, " ".join(prices) + "\t", menu.price)
        for text, look, raised in words:
            add(paragraph, text, look, raised)
        for index, price in enumerate(prices if menu.place != "before" else []):
            leader = WD_TAB_LEADER.DOTS if menu.leaders and not index else WD_TAB_LEADER.SPACES
            form.tab_stops.add_tab_stop(
                Pt(right - 55 * (len(prices) - 1 - index)), WD_TAB_ALIGNMENT.RIGHT, leader
            )
            add(paragraph, ("\t" if tabbed else "   ") + price, menu.price)
        return paragraph

    number = 0
    for section in menu.sections:
        form = line([(section.heading, menu.heading, False)], []).paragraph_format
        form.space_before, form.space_after = Pt(14), Pt(menu.gap)
        if section.sizes and menu.size_columns:
            line([], section.sizes)
        for dish in section.dishes:
            number += 1
            codes = dish.codes if menu.raised_codes else f" {dish.codes.upper()}"
            title = f"{number}  " * menu.numbered + dish.name
            name = [(title, menu.name_type(section), False), (codes, menu.text, menu.raised_codes)]
            lines = [name] + [[(dish.description, menu.text, False)]] * bool(dish.description)
            if menu.run_in:
                lines = [[*name, (f" {dish.description}", menu.text, False)]]
            lines += [
                [("Homemade stew with herbs", replace(menu.text, italic=True), False)]
            ] * menu.translated
            lines = [[]] * (menu.place == "above") + lines + [[]] * (menu.place == "below")
            prices, more = [menu.amount(cents) for cents in dish.cents], []
            if section.sizes and not menu.size_columns:
                first, second = (
                    f"{size}  {price}".replace(" ", "\u00a0")
                    for size, price in zip(section.sizes, prices, strict=True)
                )
                prices, more = [first], [second]
            priced = len(lines) - 1 if menu.place in ("last", "below") else 0
            for index, words in enumerate(lines):
                last = line(words, prices if index == priced else [])
            for price in more:
                last = line([], [price])
            for extra, cents in dish.extras:
                last = line([(f"   {extra}", menu.text, False)], [menu.amount(cents)])
            last.paragraph_format.space_after, last.paragraph_format.keep_with_next = Pt(menu.gap), False
        if section.note:
            line([(section.note, menu.text, False)], []).paragraph_format.keep_with_next = False
    document.save(str(path))
