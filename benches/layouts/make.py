"""Prints made-up menus and leaflets with Chromium and LibreOffice: make.py FOLDER FIRST_SEED COUNT"""

import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import browser
import writer
from dishes import Menu
from playwright.sync_api import sync_playwright


def main(folder: Path, seeds: range) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    labels, pages = {}, {}
    with TemporaryDirectory() as drafts:
        for seed in seeds:
            random = Random(seed)
            if seed % 5 == 0:
                name = f"leaflet-{seed}"
                pages[name], labels[name] = browser.leaflet_page(random)
                continue
            menu, name = Menu(random), f"{'browser' if seed % 2 else 'writer'}-{seed}"
            labels[name] = menu.labels()
            if seed % 2:
                pages[name] = browser.menu_page(menu)
            else:
                writer.save(menu, Path(drafts, f"{name}.docx"))
        convert = ["soffice", "--headless", "--convert-to", "pdf", "--outdir", str(folder)]
        subprocess.run(convert + sorted(map(str, Path(drafts).iterdir())), check=True, capture_output=True)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, page in pages.items():
            tab.set_content(f"<!doctype html>{page}")
            tab.pdf(path=folder / f"{name}.pdf", prefer_css_page_size=True)
    rows = [f"{file}.pdf\t{name}\t{cents / 100:.2f}\n" for file in labels for name, cents in labels[file]]
    (folder / "labels.tsv").write_text("file\tname\tprice\n" + "".join(rows), encoding="utf-8")


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    main(Path(sys.argv[1]), range(first, first + count))
