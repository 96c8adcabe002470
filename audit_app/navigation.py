"""The app's pages, and the ways from one to another. A page is named by its file in `pages/`."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from audit_app import address

PAGES_FOLDER = Path(__file__).with_name("pages")
# Section -> page -> (title, Material icon).
SECTIONS = {
    "audit": {
        "start": ("Start", "folder_open"),
        "overview": ("Overview", "dashboard"),
    },
    "fix": {
        "review": ("Review", "rate_review"),
        "gallery": ("Gallery", "grid_view"),
        "duplicates": ("Duplicates", "filter_none"),
        "rounds": ("Rounds", "autorenew"),
        "history": ("History", "history"),
        "suggestions": ("Suggestions", "auto_fix_high"),
        "export": ("Export", "download"),
    },
    "explore": {
        "map": ("Map", "scatter_plot"),
        "classes": ("Classes", "bar_chart"),
        "compare": ("Groups compared", "balance"),
        "raters": ("Raters", "group"),
        "set_aside": ("Set aside", "hide_image"),
    },
    "other": {
        "settings": ("Settings", "tune"),
        "lab": ("Lab", "science"),
    },
}
PAGES = {name: look for pages in SECTIONS.values() for name, look in pages.items()}


def page(name: str) -> st.Page:
    title, icon = PAGES[name]
    path = PAGES_FOLDER / f"{name}.py"
    return st.Page(path, title=title, icon=f":material/{icon}:", url_path=name.replace("_", "-"))


def go(name: str, query_params: dict[str, str] | None = None) -> NoReturn:
    """Leave for another page of this audit. Not for use in a widget's callback."""
    st.switch_page(page(name), query_params=address.of_this_audit() | (query_params or {}))


def link(name: str, label: str | None = None, stretch: bool = False) -> None:
    st.page_link(
        page(name),
        label=label,
        query_params=address.of_this_audit(),
        width="stretch" if stretch else "content",
    )
