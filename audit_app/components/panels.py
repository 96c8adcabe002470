"""The review and the gallery, for pages. They talk to the server directly and never rerun the page."""

from numpy.typing import ArrayLike

from audit_app import navigation, ui
from audit_app.components.mount import component
from core import Audit
from core.review import recall, remember


def review(audit: Audit, split: str | None = None) -> None:
    _mount(audit, "review", {"panel": "review", "split": split})


def gallery(audit: Audit, subset: str | None = None) -> None:
    """The whole-page gallery, of every image or of a subset named by `core.review.remember`."""
    title = recall(audit.uid, subset).title if subset else None
    _mount(audit, "gallery", {"panel": "gallery", "subset": subset, "title": title})


def small_gallery(audit: Audit, audit_ids: ArrayLike, title: str, height: int | str = 560) -> None:
    """A gallery of these images that fits a narrow column. `height` is in pixels, or a CSS length."""
    subset = remember(audit.uid, audit_ids, title)
    length = height if isinstance(height, str) else f"{height}px"
    data = {"panel": "gallery", "subset": subset, "title": title, "compact": True, "height": length}
    _mount(audit, "small_gallery", data)


def unsaved(audit: Audit) -> None:
    """Go on sending this browser's unsaved decisions, and say so when they can't be saved."""
    _mount(audit, "unsaved", {"panel": "unsaved"})


def _mount(audit: Audit, key: str, data: dict[str, object]) -> None:
    mounted = component("panels")(data=data | {"api": ui.api_url(audit)}, key=key, on_go_change=lambda: None)
    if mounted.go:
        navigation.go(mounted.go)
