"""The outcome: how much better the labels are, and whether the test set can be trusted."""

import streamlit as st

from audit_app import navigation, ui
from audit_app.parts.words import counted
from core import Snapshot
from core.views import OutcomeWording


def outcome(snapshot: Snapshot) -> None:
    words = OutcomeWording(snapshot)
    with st.container(border=True, gap="xsmall"):
        st.subheader("The outcome", help="“Now” is of the labels as they would be exported.")
        if words.known:
            _before_and_now(words)
        else:
            st.markdown(words.summary()[0])
        if words.known and words.outcome.splits:
            st.dataframe(words.table())
        if caveats := words.caveats():
            st.caption(ui.plain(" ".join(caveats)))
    if words.outcome.splits:
        with st.container(border=True, gap="xsmall"):
            _test_set(words, snapshot)


def _before_and_now(words: OutcomeWording) -> None:
    for column, (title, value, note) in zip(st.columns(2), words.headlines(), strict=True):
        with column.container(gap=None):
            st.metric(title, value)
            st.caption(note)


def _test_set(words: OutcomeWording, snapshot: Snapshot) -> None:
    found = words.outcome
    st.subheader("Can the test set be trusted?")
    if not words.tests:
        st.markdown("No split is named as a test or validation set.")
    for name, split in words.tests.items():
        say = {"signed off": st.success, "unchecked": st.info}.get(split.trust, st.warning)
        say(ui.plain(words.verdict(name)))
        st.markdown(ui.plain(words.model_score(name)))
    for sentence in (" ".join(words.leaks()), *words.other_splits()):
        st.markdown(ui.plain(sentence))
    with st.container(horizontal=True, vertical_alignment="center"):
        for name in sorted(found.splits, key=lambda name: name not in words.tests):
            if st.button(
                f"Review “{ui.plain(name)}”",
                key=f"split/{name}",
                type="secondary" if name in words.tests else "tertiary",
            ):
                navigation.go("review", {"split": name})
        if groups := found.groups_across_splits:
            label = f"See the {counted(len(groups), 'group')}"
            if st.button(label, type="tertiary", icon=":material/group:"):
                ui.open_gallery(
                    snapshot.rows.index[snapshot.rows["group"].isin(groups)], "Groups in two splits"
                )
        if found.copies_across_splits:
            navigation.link("duplicates", "Settle the copies")
