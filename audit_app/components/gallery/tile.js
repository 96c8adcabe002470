// One image of the gallery: given → suggested, and the decisions that can be made on it.
import { button, el, fill, icon, percent } from "../dom.js";
import { describe } from "../feedback.js";
import { Picker } from "../picker.js";
import { SIZES } from "../pictures.js";
import { roleName } from "../review/evidence.js";

export const ACTION_NAMES = {
  accept: "Accept",
  reject: "Keep",
  set: "Set",
  exclude: "Exclude",
  unsure: "Unsure",
};
const ACTION_HINTS = {
  accept: "Accept the suggestion",
  reject: "Keep the given label",
  set: "Set another label",
  exclude: "Exclude the image",
  unsure: "Unsure",
};

/** "62 → 25", or the given label alone when no change is suggested. */
export function labelChange(item, to = item.changes && item.suggested.text + (item.guess ? "?" : "")) {
  const from = item.given.text || "no label";
  const title = to ? `Given ${from}, ${roleName(item, "suggested")} ${to}` : `Given ${from}`;
  const parts = [el("b.given.wrap", {}, from), to && el("b.suggested.wrap", {}, icon("arrow"), to)];
  return el(".row.change", { title, "data-long": `${from}${to || ""}`.length > 11 }, parts);
}

export class Tile {
  #labels = el(".tile-labels");
  #controls = el(".row.tile-controls");

  /** `gallery` hears of what is done: decide(tile, action, text), undoTile(tile), open(tile), select(tile, event). */
  constructor(item, gallery) {
    this.gallery = gallery;
    this.checkbox = el("input", {
      type: "checkbox",
      "aria-label": "Select",
      tabindex: -1,
      onclick: (event) => gallery.select(this, event),
    });
    const onclick = (event) =>
      event.shiftKey || event.ctrlKey || event.metaKey || gallery.selecting
        ? gallery.select(this, event)
        : gallery.open(this);
    this.node = el(
      ".tile",
      { "data-audit-id": item.id, "data-unusual": Boolean(item.unusual) },
      button(
        ".tile-image",
        { onclick, title: item.name, "aria-label": `Open ${item.name}`, tabindex: -1 },
        gallery.pictures.show(item, SIZES.thumbnail),
      ),
      this.checkbox,
      this.#labels,
      this.#controls,
    );
    this.update(item);
  }

  allows(action) {
    return { accept: this.item.changes, reject: this.item.suggested !== null }[action] ?? true;
  }

  update(item) {
    this.item = item;
    const { decision, pWrong, problem, unusual, solRule } = item;
    const chance = pWrong === null ? "set aside" : unusual || percent(pWrong);
    this.node.dataset.decision = decision?.action ?? "";
    const title = problem || (unusual ? "An unusual image" : "The chance that the given label is wrong");
    fill(
      this.#labels,
      labelChange(item),
      this.gallery.showsSolRule && solRule && el("small.muted.wrap", {}, `SOL: ${solRule}`),
      !decision && el("span.chance", { title }, chance),
    );
    if (decision) {
      const undo = button(
        ".quiet",
        { onclick: () => this.gallery.undoTile(this), "aria-label": "Undo", title: "Undo" },
        icon("undo"),
      );
      fill(
        this.#controls,
        el(
          "span.row.outcome",
          { title: describe(decision) },
          icon(decision.action),
          el("span.wrap", {}, describe(decision)),
        ),
        undo,
      );
      return;
    }
    fill(
      this.#controls,
      Object.entries(ACTION_NAMES).map(([action, name]) =>
        button(
          `.quiet.${action}`,
          {
            onclick: () => (action === "set" ? this.startSetting() : this.gallery.decide(this, action)),
            disabled: !this.allows(action),
            title: ACTION_HINTS[action],
            "aria-label": name,
          },
          icon(action),
          el("span", {}, name),
        ),
      ),
    );
  }

  /** Swap the buttons for a field in which to choose the label. */
  startSetting() {
    const picker = new Picker(this.gallery.scale);
    picker.field.removeAttribute("data-shortcuts");
    const set = () => picker.value !== null && this.gallery.decide(this, "set", picker);
    picker.field.addEventListener("keydown", (event) => {
      if (event.key === "Enter") set();
      if (event.key === "Escape") this.update(this.item);
      if (picker.scale.words.length && picker.type(event.key, event)) event.preventDefault();
    });
    fill(
      this.#controls,
      picker.field,
      button(".quiet", { onclick: set, "aria-label": "Set this label" }, icon("accept")),
      button(".quiet", { onclick: () => this.update(this.item), "aria-label": "Cancel" }, icon("close")),
    );
    picker.field.focus();
    return picker;
  }
}
