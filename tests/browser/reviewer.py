"""A reviewer at the keyboard, who notes which image was on screen at each key."""

from playwright.sync_api import Page, expect

from core import Audit

CARD = "[data-current-audit-id]"
# Added before the app's own listener, so it sees the screen as the key finds it.
_WITNESS = """
addEventListener("keydown", () => {
  const roots = [...document.querySelectorAll("*")].map((node) => node.shadowRoot).filter(Boolean);
  const card = roots.map((root) => root.querySelector("[data-current-audit-id]")).find(Boolean);
  const image = card?.querySelector(".stage-main img");
  window.onScreen = card && { ...card.dataset, image: image?.complete && image.naturalWidth && image.src };
}, true);
"""
ACTION_KEYS = {"a": "accept", "k": "reject", "x": "exclude", "u": "unsure"}


class Reviewer:
    """Make one before the page loads. `meant` is every decision whose key found a card to take it."""

    def __init__(self, page: Page) -> None:
        page.add_init_script(_WITNESS)
        self.page = page
        self.meant: list[tuple[int, str]] = []

    @property
    def current(self) -> int:
        return int(self.page.locator(CARD).get_attribute("data-current-audit-id"))

    def decide(self, key: str) -> int:
        """Wait for a card, and decide on it."""
        audit_id = self.current
        self.page.keyboard.press(key)
        return audit_id

    def pass_on_to(self, rating: bool) -> None:
        """Answer Unsure until the card is a rating card, or until it is not."""
        while (self.page.locator(CARD).get_attribute("data-rating") is not None) != rating:
            self.meant.append((self.decide("u"), "unsure"))

    def hammer(self, keys: str) -> None:
        """Ten keys a second, waiting for nothing."""
        for key in keys:
            self.page.keyboard.press(key)
            seen = self.page.evaluate("window.onScreen")
            if seen and not (key in "ak" and "rating" in seen):
                assert f"/image/{seen['currentAuditId']}?" in seen["image"]
                self.meant.append((int(seen["currentAuditId"]), ACTION_KEYS[key]))
            self.page.wait_for_timeout(100)


def wait_until_saved(page: Page) -> None:
    expect(page.locator("header .save-state").first).to_have_text("Saved")


def standing(audit: Audit) -> list[tuple[int, str]]:
    """The decisions in the log that were not undone, oldest first."""
    history = audit.history(limit=None)[::-1].query("not undone")
    return list(zip(history["audit_id"], history["action"], strict=True))
