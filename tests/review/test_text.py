"""Users' text on its way into Markdown, and components' files on their way into one script."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from audit_app.components.bundle import FOLDER, script
from audit_app.ui import plain

PIECES = [
    "![x](",
    "http://a.b",
    ")",
    "<b>",
    "**",
    "`",
    "\n\n",
    "# ",
    "1. ",
    "\\",
    "&amp;",
    "a",
    "_",
    "    ",
    "|",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_plain_text_renders_as_itself(pieces):
    text = "a".join(["".join(pieces), ""])
    _, paragraph, _ = MarkdownIt().parse(plain(text))
    assert [part.type for part in paragraph.children] == ["text"]
    assert paragraph.children[0].content.replace("\u2060", "") == " ".join(text.split())


def test_no_component_writes_markup_or_names_an_outside_address():
    sources = [*FOLDER.rglob("*.js"), *FOLDER.rglob("*.css")]
    unsafe = re.compile(r"innerHTML|insertAdjacentHTML|https?://(?!www\.w3\.org/2000/svg)")
    assert sources and [path.name for path in sources if unsafe.search(path.read_text("utf-8"))] == []


def test_a_bundle_holds_each_module_once_and_before_its_users(tmp_path):
    (tmp_path / "a.js").write_text('import { c } from "./c.js";\nimport { b } from "./b.js";\nA\n')
    (tmp_path / "b.js").write_text('import { c } from "./c.js";\nB\n')
    (tmp_path / "c.js").write_text("C\n")
    assert script(tmp_path / "a.js") == "C\nB\nA\n"


@pytest.mark.parametrize("entry", ["panels.js", "widget.js", "listing.js", "plot/chart.js", "plot/map.js"])
def test_no_two_modules_of_a_bundle_declare_one_name(entry):
    declaration = r"^(?:export )?(?:const|let|class|(?:async )?function) (\w+)"
    names = Counter(re.findall(declaration, script(FOLDER / entry), re.MULTILINE))
    assert names and [name for name, count in names.items() if count > 1] == []
