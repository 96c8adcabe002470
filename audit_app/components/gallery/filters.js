// The gallery's filters and sort order, as a core.review.search.Query.
import { button, el, fill, icon } from "../dom.js";

const TYPING_PAUSE_MILLISECONDS = 200;
const SHOW = {
  suspects: "Suspects",
  all: "All images",
  undecided: "Undecided",
  decided: "Decided",
  changed: "Changed",
  accept: "Accepted",
  reject: "Kept",
  set: "Set",
  exclude: "Excluded",
  unsure: "Unsure",
  bulk: "Decided in bulk",
  conflict: "In conflict",
  rate: "Rated blind",
  unusual: "Unusual images",
  sol: "Refined by SOL's rule",
};
const SORTS = {
  suspicion: "Most suspect first",
  error: "Largest error first",
  direction: "By direction of error",
  given: "By given label",
  suggested: "By suggested label",
  decision: "By decision",
  name: "By file name",
};
const DIRECTIONS = { "": "Either way", up: "Higher than given", down: "Lower than given" };
const DETAILS = ["given_from", "given_to", "direction", "least_error", "cell"];

export class Filters {
  #fields = {};
  #pause = null;

  /**
   * `views` are those of SHOW that apply. `onChange` is called when the query changes, and `onDone` when she
   * leaves a field by Enter; `choicesOf(column)` promises a column's few values.
   */
  constructor({ scale, columns, views, saved, onChange, onDone, choicesOf }) {
    Object.assign(this, { scale, columns, onChange, onDone, choicesOf });
    const columnName = (name) => name || "(unnamed)";
    const sorts = {
      ...SORTS,
      ...Object.fromEntries(columns.map((name) => [`column:${name}`, `By column ${columnName(name)}`])),
    };
    const bound = (name, label) =>
      scale.coded
        ? this.#select(name, label, [["", "Any"], ...scale.bars.map((value) => [value, scale.format(value)])])
        : this.#input(name, label, { type: "number", step: "any", placeholder: "Any" });
    const captioned = (caption, ...fields) =>
      el(".field", {}, el("span.eyebrow", {}, caption), el(".row", {}, fields));
    this.choices = el("datalist", { id: "cells" });
    this.details = el(
      ".filter-details",
      { hidden: true },
      captioned("Given label", bound("given_from", "Given from"), "to", bound("given_to", "Given to")),
      captioned("Suggested", this.#select("direction", "Direction", Object.entries(DIRECTIONS))),
      captioned(
        "Error at least",
        this.#input("least_error", "Error at least", {
          type: "number",
          min: 0,
          step: "any",
          placeholder: "Any",
        }),
      ),
      captioned(
        "Your column",
        this.#select(
          "column",
          "Column",
          columns.map((name, index) => [index, columnName(name)]),
        ),
        this.#input("cell", "Cell", {
          list: "cells",
          placeholder: "text, >30 or 10..20",
          onfocus: () => this.#offerChoices(),
        }),
      ),
      this.choices,
      button(".quiet", { onclick: () => this.clear() }, "Clear"),
    );
    this.reverse = button(
      ".reverse",
      { onclick: () => this.#flip(), title: "Reverse the order", "aria-label": "Reverse the order" },
      icon("arrow"),
    );
    this.toggle = button("", { onclick: () => (this.details.hidden = !this.details.hidden) });
    this.bar = el(
      ".row.filter-bar",
      {},
      this.#select(
        "show",
        "Show",
        Object.entries(SHOW).filter(([view]) => views.includes(view)),
      ),
      this.#input("name", "File name", { type: "search", placeholder: "Search file names" }),
      this.toggle,
      el(".spacer"),
      this.#select("sort", "Sort", Object.entries(sorts)),
      this.reverse,
    );
    for (const [name, field] of Object.entries(this.#fields)) {
      field.value = saved[name] ?? field.value;
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
    this.reverse.setAttribute("aria-pressed", Boolean(saved.reverse));
    this.details.hidden = !this.#showCount();
  }

  /** The fields as they stand, to be passed back as `saved`. */
  get state() {
    const values = Object.fromEntries(
      Object.entries(this.#fields).map(([name, field]) => [name, field.value]),
    );
    return { ...values, reverse: this.reverse.getAttribute("aria-pressed") === "true" };
  }

  get query() {
    const { state } = this;
    const numbers = ["given_from", "given_to", "least_error"].map((name) => [
      name,
      state[name] === "" ? null : Number(state[name]),
    ]);
    return { ...state, ...Object.fromEntries(numbers), column: this.columns[state.column] };
  }

  get narrowed() {
    return [...DETAILS, "name"].some((name) => this.#fields[name].value);
  }

  clear(show = this.#fields.show.value) {
    for (const name of [...DETAILS, "name"]) this.#fields[name].value = "";
    this.#fields.show.value = show;
    this.#changed();
  }

  #select(name, label, options) {
    // After a choice by mouse the keys go back to deciding; by keyboard, they go on choosing.
    let byMouse = false;
    const attributes = {
      "aria-label": label,
      onpointerdown: () => (byMouse = true),
      onblur: () => (byMouse = false),
      onchange: () => {
        if (byMouse) this.onDone();
        this.#changed();
      },
    };
    return (this.#fields[name] = el(
      "select",
      attributes,
      options.map(([value, text]) => el("option", { value: String(value) }, text)),
    ));
  }

  #input(name, label, attributes) {
    const oninput = () => {
      clearTimeout(this.#pause);
      this.#pause = setTimeout(() => this.#changed(), TYPING_PAUSE_MILLISECONDS);
    };
    return (this.#fields[name] = el("input", {
      "aria-label": label,
      autocomplete: "off",
      oninput,
      onkeydown: ({ key }) => key === "Enter" && this.onDone(),
      ...attributes,
    }));
  }

  async #offerChoices() {
    const { choices } = await this.choicesOf(this.query.column).catch(() => ({ choices: [] }));
    fill(
      this.choices,
      choices.map((value) => el("option", { value })),
    );
  }

  #flip() {
    this.reverse.setAttribute("aria-pressed", !this.state.reverse);
    this.#changed();
  }

  #showCount() {
    const count = DETAILS.filter((name) => this.#fields[name].value).length;
    fill(this.toggle, icon("filter"), "Filters", count > 0 && el("kbd", {}, count)).setAttribute(
      "aria-pressed",
      count > 0,
    );
    return count;
  }

  #changed() {
    this.#showCount();
    this.onChange();
  }
}
