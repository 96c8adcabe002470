// Mounting the review, the gallery or the count of unsaved decisions on a Streamlit page.
import { el } from "./dom.js";
import { saveState } from "./feedback.js";
import { GalleryPanel } from "./gallery/panel.js";
import { outboxFor } from "./outbox.js";
import { ReviewPanel } from "./review/panel.js";
import { httpTransport } from "./transport.js";

const PANELS = {
  review: (transport, options) => new ReviewPanel(transport, options).node,
  gallery: (transport, options) => new GalleryPanel(transport, options).node,
  unsaved: (transport, { signal }) => el(".panel.unsaved", {}, saveState(outboxFor(transport), signal)),
};

/** Reviewing goes on while the server is away, so Streamlit's modal dialog about it must not block the images. */
function dismissConnectionDialogs(signal) {
  const watcher = new MutationObserver(() =>
    document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click(),
  );
  watcher.observe(document.body, { childList: true, subtree: true });
  signal.addEventListener("abort", () => watcher.disconnect());
}

// Streamlit calls this on reruns too, and a rerun must not disturb the card on screen.
export default function ({ parentElement, data, setTriggerValue }) {
  const wanted = JSON.stringify(data);
  if (parentElement.mounted?.wanted !== wanted) {
    parentElement.mounted?.remove();
    const removed = new AbortController();
    const go = (page) => setTriggerValue("go", page);
    const options = { ...data, signal: removed.signal, go, keyTarget: data.compact ? null : window };
    const node = parentElement.appendChild(PANELS[data.panel](httpTransport(data.api), options));
    if (data.panel !== "unsaved") dismissConnectionDialogs(removed.signal);
    node.classList.toggle("whole-page", !data.compact);
    if (data.height) node.style.setProperty("--panel-height", data.height);
    parentElement.mounted = {
      wanted,
      remove: () => (removed.abort(), node.remove(), delete parentElement.mounted),
    };
  }
  return () => parentElement.mounted?.remove();
}
