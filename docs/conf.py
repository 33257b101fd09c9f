"""Sphinx settings of the manual's site, which `make site` builds into site/.

The source folder is the repository's root, so the pages' relative links are the same here as on a repository host.
The README is the front page.
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import voxelgym

sys.path.append(str(Path(__file__).parent))  # for the source_pages extension

# The sidebar. A page that is left out of it fails the build.
NAVIGATION = {
    "Environments": (
        "docs/tasks docs/goals docs/memory docs/envs docs/levels docs/spaces docs/multi-agent docs/task-files"
    ),
    "The whole game": "docs/dimensions docs/portals docs/nether docs/strongholds docs/end",
    "Extending": "docs/scenes docs/python-tasks docs/curricula docs/trials docs/extensions docs/packs docs/ruby-mod",
    "Learning": "docs/training docs/libraries docs/jax docs/wrappers docs/data docs/migrating docs/baselines",
    "Tools": "docs/language docs/labels docs/commands docs/video docs/textures docs/saves docs/network",
    "Reference": "docs/api docs/game docs/terrain docs/entities docs/performance docs/compiling docs/limits CHANGELOG",
    "Development": "docs/architecture CONTRIBUTING",
}

project = "voxelgym"
release = voxelgym.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "source_pages"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md"]
exclude_patterns = [".*", "build", "runs", "site"]  # large folders that need not be searched
myst_enable_extensions = ["attrs_inline"]  # source_pages marks its links with {.external}
myst_heading_anchors = 4  # GitHub's anchors, for headings down to this level
smartquotes = False  # or "--flag" would become a dash

default_role = "literal"  # docstrings mark code with single backticks, as Markdown does
autodoc_mock_imports = ["elements", "jax", "stable_baselines3", "torch"]  # so that the `docs` extra needs none
autodoc_inherit_docstrings = False  # Gymnasium's are about its own classes
autodoc_member_order = "groupwise"
autoclass_content = "both"
napoleon_use_ivar = True
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"  # it uses the system's fonts, and loads nothing from other hosts
html_title = f"voxelgym {release}"
html_show_copyright = False
html_copy_source = False


def _add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Append the sidebar's tables of contents to the README, which holds no Sphinx markup itself."""
    if page == root_doc:
        for caption, pages in NAVIGATION.items():
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", "", *pages.split(), "```\n"])


def _add_index(app: Sphinx, error: Exception | None) -> None:
    """Copy the front page to index.html, where a web server looks for it."""
    if error is None:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def _keep_public_classes(app: Sphinx, parent_type: str, name: str, member: object, *_: object) -> bool | None:
    """List each class in `__all__` even if it has no docstring. autodoc reads False as "do not skip"."""
    return False if parent_type == "module" and isinstance(member, type) else None


def _replace_in_attributes(old: str, new: str, app: Sphinx, what: str, *rest: Any) -> None:
    """Replace text in the first line of a property's or an attribute's docstring."""
    lines = rest[-1]
    if what in ("property", "attribute", "data") and lines:
        lines[0] = lines[0].replace(old, new)


def setup(app: Sphinx) -> None:
    """Register this file's hooks. Sphinx calls it."""
    app.connect("source-read", _add_navigation)
    app.connect("build-finished", _add_index)
    app.connect("autodoc-skip-member", _keep_public_classes)
    # Napoleon, at priority 500, would take the words before a colon for the attribute's type. Hide colons from it.
    app.connect("autodoc-process-docstring", partial(_replace_in_attributes, ":", "<colon>"), priority=400)
    app.connect("autodoc-process-docstring", partial(_replace_in_attributes, "<colon>", ":"), priority=600)
