"""The self-check: how many errors planted in a copy of the user's own labels are found."""

import threading
from dataclasses import dataclass, field

import streamlit as st

from audit_app import ui
from core.audit import Audit
from core.errors import AuditError


@dataclass
class Check:
    """One run, in a thread of its own so that it goes on while the user looks at other pages."""

    stage: str = "Planting errors"
    share_done: float = 0.0
    outcome: str | AuditError | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self, audit: Audit) -> None:
        outcome: str | AuditError = AuditError("The self-check failed. The app's terminal says why.")
        try:
            outcome = audit.self_check(self._report).summary()
        except AuditError as error:
            outcome = error
        finally:
            self.outcome = outcome

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise AuditError("Cancelled.")
        self.stage, self.share_done = stage, min(done / max(total, 1), 1.0)


_latest: dict[str, Check] = {}


def self_check(audit: Audit) -> None:
    st.subheader("Can you trust the findings?")
    check = _latest.get(audit.uid)
    if check is None:
        st.markdown(
            "The self-check plants errors in a copy of your labels, audits the copy, and counts how many it "
            "finds. It takes about as long as a later round, and changes nothing."
        )
    elif check.outcome is None:
        _follow(audit, check)
        return
    elif isinstance(check.outcome, AuditError):
        ui.show_error(check.outcome)
    else:
        st.markdown(ui.plain(check.outcome))
    label = "Check again" if check else "Run the self-check"
    st.button(label, icon=":material/fact_check:", on_click=_start, args=[audit])


def _start(audit: Audit) -> None:
    if audit.uid not in _latest or _latest[audit.uid].outcome is not None:
        check = _latest[audit.uid] = Check()
        threading.Thread(target=check.run, args=[audit], daemon=True).start()


@st.fragment(run_every=1)
def _follow(audit: Audit, check: Check) -> None:
    if check.outcome is not None:
        st.rerun()
    st.progress(check.share_done, ui.plain(check.stage))
    if st.button("Cancel", key="cancel_self_check"):
        check.cancelled.set()
        _latest.pop(audit.uid, None)
        st.rerun()
