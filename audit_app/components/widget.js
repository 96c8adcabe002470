// Mounting the review or the gallery in a notebook. The model has `panel`, `scope`, `subset` and `title`.
import { el } from "./dom.js";
import { GalleryPanel } from "./gallery/panel.js";
import { ReviewPanel } from "./review/panel.js";
import { widgetTransport } from "./transport.js";

function render({ model, el: host }) {
  const removed = new AbortController();
  const Panel = model.get("panel") === "review" ? ReviewPanel : GalleryPanel;
  const options = { signal: removed.signal, subset: model.get("subset") || null, title: model.get("title") };
  host.dataset.lmSuppressShortcuts = "true"; // Otherwise JupyterLab takes unused keys for commands: B adds a cell.
  const root = host.appendChild(el("div")).attachShadow({ mode: "open" });
  root.append(el("style", {}, model.get("styles")), new Panel(widgetTransport(model), options).node);
  return () => removed.abort();
}

export default { render };
