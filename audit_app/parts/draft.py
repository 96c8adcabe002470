"""A source that is being put together: the user's answers so far, which the address keeps."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from audit_app import address
from audit_app.parts.file_picker import typed_path
from core import Audit, Dataset, Source
from core.dataset.source import OPTIONS, PATH_OPTIONS
from core.workspace.recent import home

# What was said about one label column means nothing for another.
ABOUT_THE_LABELS = ("order", "tolerance", "tolerance_growth", "labelled_by", "missing", "vote_values")
KEPT_SECONDS = 30 * 86400

Answer = str | list[str]


class Draft:
    """`answers` lie over `base`, the source of an audit that exists. An empty one unsets its option."""

    def __init__(self, name: str, base: Source | None = None) -> None:
        self.name = name
        self._base = base.to_dict() if base else {}
        self.answers: dict[str, Answer] = st.session_state.setdefault(f"draft/{name}", {})

    def keep_in_address(self) -> None:
        """Call before any field is drawn. The address only names the answers, so no link can name a file."""
        if address.arrived():
            self.answers.clear()
            self.answers.update(_recalled(st.query_params.get("draft", "")))
        address.show({"draft": _stored(self.answers)} if self.answers else {})

    def answer(self, option: str, value: Answer) -> None:
        if option == "labels" and not self._base:
            for stale in set(OPTIONS) - set(PATH_OPTIONS):
                self.answers.pop(stale, None)
        elif option == "label_column":
            self.answers.update(dict.fromkeys(ABOUT_THE_LABELS, ""))
        self.answers[option] = value

    def text(self, option: str) -> str:
        """An option as its field shows it."""
        value = self._value(option)
        if isinstance(value, list | tuple):
            return ", ".join(f'"{each}"' if "," in each else each for each in value)
        if isinstance(value, float):
            return f"{100 * value:g}%" if option == "tolerance_growth" else f"{value:g}"
        return "" if value is None else str(value)

    def path(self, option: str) -> Path | None:
        return typed_path(self.text(option))

    def source(self) -> Source:
        return Source.from_dict(
            {
                option: self.path(option) if option in PATH_OPTIONS else self._value(option)
                for option in OPTIONS
            }
        )

    def read(self) -> Dataset:
        """How the source reads, remembered until it or its files change."""
        paths = filter(None, map(self.path, PATH_OPTIONS))
        changed_at = [each.stat().st_mtime_ns for each in paths if os.access(each, os.F_OK)]
        return _read(self.source().to_dict(), changed_at)

    def _value(self, option: str) -> Any:
        return self.answers.get(option, self._base.get(option))


@st.cache_resource(max_entries=2, ttl=600, show_spinner="Reading the label file…")
def _read(source: dict[str, object], changed_at: list[int]) -> Dataset:
    return Audit.preview(Source.from_dict(source))


def _stored(answers: dict[str, Answer]) -> str:
    text = json.dumps(answers, sort_keys=True)
    name, folder = hashlib.sha256(text.encode()).hexdigest()[:12], home() / "drafts"
    with suppress(OSError):  # Then a reload begins afresh.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        for file in folder.iterdir():
            if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()
    return name


def _recalled(name: str) -> dict[str, Answer]:
    with suppress(OSError, ValueError):
        if name.isalnum():
            return json.loads((home() / "drafts" / name).read_bytes())
    return {}
