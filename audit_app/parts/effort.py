"""Choosing how hard a round works, with the time and the download that each choice takes."""

from dataclasses import replace

import streamlit as st

from audit_app import ui
from core import Dataset, Settings
from core.evidence.forecast import (
    download_megabytes,
    duration,
    expected_hardware,
    expected_seconds,
    expected_stages,
)
from core.settings import Effort

MEANINGS: dict[Effort, str] = {
    "quick": "A fast look at small images",
    "standard": "Then a closer look",
    "thorough": "Also fine-tunes; may add nothing",
}


def choose_effort(dataset: Dataset, settings: Settings, done: Effort | None = None) -> Effort | None:
    """The effort chosen, or that of `settings` if left alone. `done` is the last round's."""
    current, own_network = settings.effort, settings.weights or settings.backbone or settings.preset
    images = int(dataset.usable.sum())
    if dataset.source.embeddings:
        st.caption(
            f"A round on these embeddings takes about {duration(expected_seconds('quick', images, True))}."
        )
        return current
    with st.spinner("Looking for a GPU…"):
        hardware = expected_hardware()

    def caption(effort: Effort) -> str:
        cached = done is not None and (effort == "quick") == (done == "quick")
        stages = expected_stages(replace(settings, effort=effort), images, False, cached, hardware.device)
        time = duration(sum(stages.values()))
        on_gpu = f"**On the GPU**; the processor would need {time}"
        lines = [MEANINGS[effort], f"**About {time}**" if hardware.device == "cpu" else on_gpu]
        if not own_network and (megabytes := download_megabytes(effort)):
            lines.append(f"Downloads {megabytes:,} MB first, once")
        return "  \n".join(lines)

    efforts = list(MEANINGS)
    default = settings.chosen_effort
    chosen = st.radio(
        "Effort",
        efforts,
        index=efforts.index(default),
        format_func=str.title,
        captions=list(map(caption, efforts)),
        horizontal=True,
        label_visibility="collapsed",
    )
    for note in hardware.notes:
        st.caption(ui.plain(note))
    return current if chosen == default else chosen
