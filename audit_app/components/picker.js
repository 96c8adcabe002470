// Choosing a label by typing, stepping or pointing, before it is set.
import { el } from "./dom.js";

export class Picker {
  #typing = "";

  /** `onChange(value)` is called with the label picked, or null. */
  constructor(scale, onChange = () => {}) {
    Object.assign(this, { scale, onChange });
    const shared = { "aria-label": "New label", "data-shortcuts": true, oninput: () => this.#changed(true) };
    const option = (word, index) => el("option", { value: index + 1 }, word);
    this.field = scale.words.length
      ? el("select.picker", shared, el("option", { value: "" }, "Choose…"), scale.words.map(option))
      : el("input.picker", { ...shared, inputmode: "decimal", autocomplete: "off", placeholder: scale.hint });
  }

  get value() {
    return this.scale.parse(this.field.value);
  }

  get text() {
    return this.scale.format(this.value);
  }

  pick(value) {
    const onScale = value !== null && (!this.scale.words.length || this.scale.bars.includes(value));
    this.field.value = onScale ? this.scale.typed(value) : "";
    this.#changed(false);
  }

  /** A digit, a sign, a decimal mark or Backspace. The first digit after a pick starts afresh. */
  type(key) {
    const typed = key === "Backspace" ? this.field.value.slice(0, -1) : this.#typing + key;
    const noSuchWord = this.scale.words.length && this.scale.parse(typed) === null;
    this.field.value = noSuchWord && key !== "Backspace" ? key : typed;
    this.#changed(true);
  }

  #changed(typed) {
    this.#typing = typed ? this.field.value : "";
    this.onChange(this.value);
  }
}
