"""Suggestions: the last step before Export, which moves every label that the findings can improve."""

from typing import Literal

import streamlit as st

from audit_app import navigation, reviewer, ui
from audit_app.parts.groups import column_choice, say_outcome
from audit_app.parts.notices import caveats
from audit_app.parts.words import clock, counted
from core import Audit, AuditError, Snapshot
from core.review import FROM_A_PAGE, same_person
from core.views import GroupView, SuggestionView


def offer_undo(audit: Audit) -> None:
    """While her own batch of suggestions is the latest thing that stands."""
    for last in audit.history(limit=20).query("not undone").head(1).to_dict("records"):
        if last["bulk"] and last["action"] == "accept" and same_person(last["who"], reviewer.name()):
            with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
                taken = counted(last["count"], "suggestion")
                st.markdown(f":green[:material/check:] **{taken} taken**, {clock(last['when'])}.")
                if st.button("Undo", icon=":material/undo:", key=f"undo/{last['batch']}"):
                    audit.undo(batch=last["batch"], who=reviewer.name())
                    st.rerun()


def figures(view: SuggestionView, snapshot: Snapshot) -> None:
    plan, unit = view.plan, " steps" if snapshot.scale.words else ""
    reviewed = f"{plan.reviewed:,} of them reviewed" if plan.reviewed else "none of them reviewed"
    ui.tiles(
        ("Labels that would move", f"{len(plan):,}", f"of {snapshot.overview.images:,}, {reviewed}"),
        (
            "Expected mean error",
            f"{plan.error_before:#.3g} → {plan.error_after:#.3g}{unit}",
            f"{plan.gain:.0%} less, over all labels",
        ),
        ("Expected wrong labels", f"{plan.wrong_before:,.0f} → {plan.wrong_after:,.0f}", "by the model"),
    )


def offer_to_take(audit: Audit, view: SuggestionView) -> None:
    def take() -> None:  # A callback holds the plan that was on screen, which a rerun might not.
        try:
            audit.take_suggestions(view.plan, who=reviewer.name(), session=FROM_A_PAGE)
        except AuditError as error:
            ui.show_error(error)

    kind: Literal["primary", "secondary"] = "primary" if view.plan.worth_taking else "secondary"
    st.button(f"Take {counted(len(view.plan), 'suggestion')}", type=kind, on_click=take)
    if st.button("See them all", icon=":material/grid_view:"):
        ui.open_gallery(view.plan.audit_ids, "Labels that would move")


def compare_groups(view: SuggestionView, column: str) -> None:
    outcome, table = view.by_group(column)
    say_outcome(outcome)
    number = st.column_config.NumberColumn
    titles = {
        "group": st.column_config.TextColumn("Group"),
        "images": number("Images", format="localized"),
        "share_moved": number("Would move", format="percent"),
        "mean_distance": number("Mean distance", format="%.2f", help="Over all of the group's labels"),
        "mean_move": number("Change of the mean label", format="%+.2f"),
    }
    st.dataframe(table, column_config=titles, hide_index=True)


ui.header(
    "Suggestions", "Move every label that can be improved, reviewed or not. One undo takes it all back."
)
audit, _ = ui.require_findings()
with st.spinner("Learning from your last decisions…"):
    snapshot = audit.snapshot()
offer_undo(audit)
view = SuggestionView(snapshot)
if held_back := view.plan.held_back:
    why = "They are left out, because a model that is scored on its own guesses looks better than it is."
    if st.checkbox(f"Move {counted(held_back, 'test label')} too", key="include_test", help=why):
        view = SuggestionView(snapshot, include_test=True)
if not len(view.plan):
    hint = "A change is suggested only where it clearly helps. More reviews may bring some."
    ui.empty_state("No suggestion is waiting", hint, "task_alt", "overview", "See the outcome")

caveats(snapshot)
if snapshot.advice.step not in ("suggest", "stop") and not snapshot.scores.left.outranked:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.info(f"These can still improve. {ui.plain(snapshot.advice.text)}")
        navigation.link("overview")
elif not view.plan.worth_taking:
    st.info("These would hardly lower the error, so you can leave them.")
figures(view, snapshot)
with st.container(gap="xxsmall"):
    st.caption("Examples, from the furthest move to the shortest")
    st.html(view.examples().__html__())
with st.container(horizontal=True, vertical_alignment="bottom"):
    column = (
        column_choice(snapshot, "Would one group be moved more?") if GroupView.columns(snapshot) else None
    )
    st.space("stretch")
    offer_to_take(audit, view)
if column is not None:
    compare_groups(view, column)
