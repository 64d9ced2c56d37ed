import re
import shutil
import tomllib
from pathlib import Path

import pytest

from support.doc_tables import BLOCK, PAGES, ROOT, page_name, refreshed
from support.published import PUBLISHED, folder_of

every_page = pytest.mark.parametrize("page", PAGES, ids=page_name)
MOST_WORDS = 18_000


@every_page
def test_generated_tables_are_fresh(page):
    text = page.read_text(encoding="utf-8")
    assert refreshed(text) == text, "run make docs"


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (target.exists() and anchor):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_manual_is_short():
    manual = [ROOT / "README.md", *(page for page in PAGES if page.is_relative_to(ROOT / "docs"))]
    words = {
        page_name(page): len(BLOCK.sub("", page.read_text(encoding="utf-8")).split())
        for page in manual
        if not page.is_relative_to(ROOT / "docs" / "results")
    }
    assert sum(words.values()) <= MOST_WORDS, words


def test_the_citation_and_the_changelog_name_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.search(r"^## (\d.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version


@pytest.mark.parametrize("config", PUBLISHED)
def test_a_published_report_follows_from_its_cells_and_todays_defaults(cli, config, saved_figures):
    folder = folder_of(config)
    shutil.copytree(folder / "cells", "out/cells")
    cells = cli.json(f"benchmark {config} --out out --report-only")["cells"]
    assert [cell for cell in cells if cell["status"] != "done"] == [], "run make benchmark"
    assert len(cells) == len(list((folder / "cells").iterdir())), "delete the cells that are out of use"
    assert Path("out/report.md").read_text() == (folder / "report.md").read_text()
