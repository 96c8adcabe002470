"""The app's pages, and the ways from one to another. A page is named by its file in `pages/`."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

PAGES_FOLDER = Path(__file__).with_name("pages")
# Section -> page -> (title, Material icon).
SECTIONS = {
    "": {
        "start": ("Start", "folder_open"),
        "overview": ("Overview", "dashboard"),
    },
    "Fix": {
        "review": ("Review", "rate_review"),
        "gallery": ("Gallery", "grid_view"),
        "duplicates": ("Duplicates", "filter_none"),
        "rounds": ("Rounds", "autorenew"),
        "history": ("History", "history"),
    },
    "Explore": {
        "map": ("Map", "scatter_plot"),
        "classes": ("Classes", "bar_chart"),
        "compare": ("Groups compared", "balance"),
        "raters": ("Raters", "group"),
        "set_aside": ("Set aside", "hide_image"),
    },
    "Share and teach": {
        "export": ("Export", "download"),
        "lab": ("Lab", "science"),
    },
}
_PAGES = {name: look for pages in SECTIONS.values() for name, look in pages.items()}


def page(name: str) -> st.Page:
    title, icon = _PAGES[name]
    path = PAGES_FOLDER / f"{name}.py"
    return st.Page(path, title=title, icon=f":material/{icon}:", url_path=name.replace("_", "-"))


def go(name: str, query_params: dict[str, str] | None = None) -> NoReturn:
    """Leave for another page. Not for use in a widget's callback."""
    st.switch_page(page(name), query_params=query_params)


def link(name: str, label: str | None = None) -> None:
    st.page_link(page(name), label=label)
