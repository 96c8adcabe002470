"""Choosing how hard a round works, with the time that each choice takes."""

import streamlit as st

from audit_app.parts.words import duration
from core import Dataset, Settings
from core.evidence.forecast import expected_seconds, has_nvidia_driver
from core.settings import Effort

MEANINGS: dict[Effort, str] = {
    "quick": "A look at small images",
    "standard": "A look in full detail",
    "thorough": "Also fine-tunes the network",
}


def choose_effort(dataset: Dataset, settings: Settings, done: Effort | None = None) -> Effort | None:
    """The effort chosen, or that of `settings` if left alone. `done` is the last round's."""
    current = settings.effort
    images, on_gpu = int(dataset.usable.sum()), has_nvidia_driver()
    if dataset.source.embeddings:
        st.caption(
            f"A round on these embeddings takes about {duration(expected_seconds('quick', images, True))}."
        )
        return current

    def caption(effort: Effort) -> str:
        cached = done is not None and (effort == "quick") == (done == "quick")
        time = duration(expected_seconds(effort, images, cached=cached))
        return f"{MEANINGS[effort]}  \n**{f'Well under {time} on a GPU' if on_gpu else f'About {time}'}**"

    efforts = list(MEANINGS)
    default = current or done or ("thorough" if on_gpu else "standard")
    chosen = st.radio(
        "Effort",
        efforts,
        index=efforts.index(default),
        format_func=str.title,
        captions=list(map(caption, efforts)),
        horizontal=True,
        label_visibility="collapsed",
    )
    return current if chosen == default else chosen
