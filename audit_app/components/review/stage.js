// The large image: zooming into it, and setting another beside it.
import { button, el, fill, icon } from "../dom.js";
import { SIZES } from "../pictures.js";

const CLICK_ZOOM = 2.5;
const MOST_ZOOM = 12;

export class Stage {
  #zoom = 1;
  #card = null;
  #compared = null;
  #main = el(".stage-main");
  #beside = el(".stage-beside", { hidden: true });
  #name = el(".stage-name.clip");
  #zoomButton = button(
    ".stage-zoom",
    { onclick: () => this.toggleZoom(), repeats: true, title: "Zoom (Space)", "aria-label": "Zoom" },
    icon("zoom"),
  );
  node = el(".stage", {}, this.#main, this.#beside, this.#name, this.#zoomButton);

  constructor(pictures) {
    this.pictures = pictures;
    this.#main.addEventListener("click", () => this.toggleZoom());
    this.#main.addEventListener("pointermove", (event) => this.#follow(event));
    this.#main.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#setZoom(this.#zoom * Math.exp(-event.deltaY / 400));
    });
  }

  show(card) {
    this.#card = card;
    const cells = card.cells.map(([column, cell]) => [el("dt.eyebrow", {}, column), el("dd", {}, cell)]);
    const picture = card.hasImage && this.pictures.show(card, SIZES.card);
    fill(this.#main, picture || el("dl.cells", {}, cells));
    this.#zoomButton.hidden = !picture || card.missing;
    this.#name.hidden = !card.name;
    this.#name.title = this.#name.textContent = card.name ?? "";
    this.node.style.removeProperty("--focus");
    this.#setZoom(1);
    this.compare(null);
  }

  toggleZoom() {
    this.#setZoom(this.#zoom > 1 ? 1 : CLICK_ZOOM);
  }

  /** Put a rung or a relative beside the image, or take it away with null. */
  compare(other) {
    if (other === this.#compared) return;
    this.#compared = other;
    this.#beside.hidden = !other;
    fill(
      this.#beside,
      other && [this.pictures.show(other, SIZES.card), el(".stage-label.wrap", {}, other.text)],
    );
  }

  // The zoomed image follows the pointer, so looking around takes no dragging.
  #follow({ clientX, clientY }) {
    const { left, top, width, height } = this.#main.getBoundingClientRect();
    this.node.style.setProperty(
      "--focus",
      `${(100 * (clientX - left)) / width}% ${(100 * (clientY - top)) / height}%`,
    );
  }

  #setZoom(zoom) {
    const card = this.#card;
    const wasWhole = this.#zoom === 1;
    this.#zoom = Math.min(MOST_ZOOM, Math.max(1, zoom));
    this.node.style.setProperty("--zoom", this.#zoom);
    this.#zoomButton.setAttribute("aria-pressed", this.#zoom > 1);
    if (!wasWhole || this.#zoom === 1 || !card.hasImage) return;
    this.pictures.load(card.id, SIZES.zoom).done.then((sharper) => {
      if (sharper && this.#card === card) fill(this.#main, this.pictures.show(card, SIZES.zoom));
    });
  }
}
