"""Lets the site hold what the pages link to outside docs/, so that one link works there and in a checkout."""

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
LINK = re.compile(r"(?<=\]\()(?!https?:|#)([^)#\s]+)")
_OWN_PAGES = {
    ROOT / "README.md": "index.md",
    ROOT / "CHANGELOG.md": "changelog.md",
    ROOT / "CONTRIBUTING.md": "contributing.md",
}
_AS_THEY_ARE = (".md", ".png", ".gif", ".csv", ".json")
_sources: dict[str, Path] = {}


def _uri(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    suffix = "" if path.suffix in _AS_THEY_ARE else ".md"
    return _OWN_PAGES.get(path, f"files/{path.relative_to(ROOT).as_posix().replace('__', '')}{suffix}")


def _content(path: Path) -> str | bytes:
    """A folder is shown as a list, and code as a listing."""
    title = f"# `{path.relative_to(ROOT).as_posix()}`\n\n"
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.is_file())
        return title + "".join(f"- [`{name}`]({path.name}/{name})\n" for name in names)
    if path.suffix in _AS_THEY_ARE:
        return path.read_text("utf-8") if path.suffix == ".md" else path.read_bytes()
    return f"{title}````{path.suffix[1:]}\n{path.read_text('utf-8')}````\n"


def on_files(files: Files, config: Any) -> Files:
    _sources.clear()
    waiting = [*_OWN_PAGES, *DOCS.rglob("*.md")]
    while waiting:
        path = waiting.pop()
        if (
            path.exists()
            and _uri(path) not in _sources
            and (path.suffix == ".md" or DOCS not in path.parents)
        ):
            _sources[_uri(path)], content = path, _content(path)
            if not path.is_relative_to(DOCS):
                files.append(File.generated(config, _uri(path), content=content))
            if isinstance(content, str) and _has_links(path):
                waiting += [(path.parent / link).resolve() for link in LINK.findall(content)]
    return files


def _has_links(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".md"


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    source, folder = _sources[page.file.src_uri], Path(page.file.src_uri).parent

    def moved(link: re.Match[str]) -> str:
        return Path(os.path.relpath(_uri((source.parent / link[0]).resolve()), folder)).as_posix()

    return LINK.sub(moved, markdown) if _has_links(source) else markdown
