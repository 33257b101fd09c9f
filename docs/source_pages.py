"""A Sphinx extension that shows the source files and folders which the manual links to.

On a repository host, a link such as `../envs/gather.toml` opens that file. This gives the site a page for it under
source/, and points the link there. Links to pages, images and notebooks are left to MyST, as are broken ones, which it
reports.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

_LINK = re.compile(r"\]\(([\w./-]+)\)")
_LEXERS = {".py": "python", ".toml": "toml", ".json": "json", ".glsl": "glsl", ".yml": "yaml", ".cff": "yaml"}


def _is_shown(path: Path) -> bool:
    return path.exists() and path.name != "__pycache__" and (path.is_dir() or path.suffix in ("", *_LEXERS))


def _page_name(app: Sphinx, path: Path) -> str:
    return f"source/{path.relative_to(app.srcdir).as_posix()}"


def _url(app: Sphinx, from_page: str, path: Path) -> str:
    return relative_uri(f"{from_page}.html", f"{_page_name(app, path)}.html")


def _target(app: Sphinx, page: str, link: str) -> Path | None:
    """Return the file or folder that a page's link names, if it gets a page under source/."""
    path = ((app.srcdir / page).parent / link).resolve()
    return path if app.srcdir in path.parents and _is_shown(path) else None


def _redirect_links(app: Sphinx, page: str, source: list[str]) -> None:
    def redirect(link: re.Match[str]) -> str:
        path = _target(app, page, link[1])
        return f"]({_url(app, page, path)}){{.external}}" if path else link[0]

    source[0] = _LINK.sub(redirect, source[0])


def _source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yield a page for each linked file, each linked folder and all that is in it."""
    linked = {
        path
        for page in app.env.found_docs
        for link in _LINK.findall(app.env.doc2path(page).read_text(encoding="utf-8"))
        if (path := _target(app, page, link))
    }
    for path in linked | {inner for folder in linked for inner in folder.rglob("*") if _is_shown(inner)}:
        page, title = _page_name(app, path), html.escape(path.relative_to(app.srcdir).as_posix())
        if path.is_dir():
            entries = filter(_is_shown, sorted(path.iterdir()))
            items = (f'<li><a href="{_url(app, page, one)}">{html.escape(one.name)}</a></li>' for one in entries)
            body = f"<ul>{''.join(items)}</ul>"
        else:
            text = path.read_text(encoding="utf-8")
            body = app.builder.highlighter.highlight_block(text, _LEXERS.get(path.suffix, "text"), force=True)
        yield page, {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def setup(app: Sphinx) -> None:
    """Register the extension's hooks. Sphinx calls it."""
    app.connect("source-read", _redirect_links)
    app.connect("html-collect-pages", _source_pages)
