"""The app's own gallery and review inside a notebook. Decisions go straight to the audit's workspace."""

from typing import Any

import anywidget
import traitlets
from numpy.typing import ArrayLike

from audit_app.components import bundle
from core import Audit
from core.review import ReviewService, remember


def gallery(audit: Audit, audit_ids: ArrayLike | None = None, title: str = "Chosen images") -> "Panel":
    """The suspects as a grid with accept and keep buttons, or only the images with these `audit_ids`."""
    subset = "" if audit_ids is None else remember(audit.uid, audit_ids, title)
    return Panel(audit, "gallery", subset, title if subset else "")


def review(audit: Audit) -> "Panel":
    """One suspect at a time. Click it first, and the keys work as in the app."""
    return Panel(audit, "review")


class Panel(anywidget.AnyWidget):
    """Carries a component's requests to the service over the kernel, as the app's routes do over HTTP."""

    _esm = bundle.script(bundle.FOLDER / "widget.js")
    styles = traitlets.Unicode(bundle.styles(bundle.FOLDER / "gallery" / "panel.css")).tag(sync=True)
    panel = traitlets.Unicode().tag(sync=True)
    scope = traitlets.Unicode().tag(sync=True)
    subset = traitlets.Unicode().tag(sync=True)
    title = traitlets.Unicode().tag(sync=True)

    def __init__(self, audit: Audit, panel: str, subset: str = "", title: str = "") -> None:
        audit.snapshot()  # An audit with no round yet fails here, in the cell, with its remedy.
        super().__init__(panel=panel, scope=audit.uid, subset=subset, title=title)
        self._service = ReviewService.of(audit)
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return f"<the {self.panel}: run this cell in Jupyter to use it>"

    def _answer(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        self.send({"id": request["id"], "reply": self._service.answer(request["method"], request["message"])})
