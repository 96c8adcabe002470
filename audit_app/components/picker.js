// Choosing a label by typing, stepping or pointing, before it is set.
import { el } from "./dom.js";

const NO_WORD = "Choose…";

export class Picker {
  #digits = "";
  #letters = "";

  /** `onChange(value)` is called with the label picked, or null. */
  constructor(scale, onChange = () => {}) {
    Object.assign(this, { scale, onChange });
    const shared = { "aria-label": "New label", "data-shortcuts": true, oninput: () => this.#changed(true) };
    const option = (word, index) => el("option", { value: index + 1 }, word);
    this.field = scale.words.length
      ? el("select.picker", shared, el("option", { value: "" }, NO_WORD), scale.words.map(option))
      : el("input.picker", { ...shared, inputmode: "decimal", autocomplete: "off", placeholder: scale.hint });
  }

  get value() {
    return this.scale.parse(this.field.value);
  }

  get text() {
    return this.scale.format(this.value);
  }

  get empty() {
    return !this.field.value && !this.#letters;
  }

  pick(value) {
    const onScale = value !== null && (!this.scale.words.length || this.scale.bars.includes(value));
    this.field.value = onScale ? this.scale.typed(value) : "";
    this.#changed(false);
  }

  /** Whether a key, as `listenForKeys` gives it, starts a label. */
  static begins(scale, key, event) {
    if (key.length > 1) return false;
    if (!scale.words.length) return /[\d.,-]/.test(key);
    return scale.wordBegun(event.key) !== null || (/[\p{L}\d]/u.test(key) && !scale.commandOf(key));
  }

  /**
   * Type a key, or return false if it is no part of a label. Once a word has begun every character belongs
   * to it, however slowly it is typed, or the A of "Moderate" would accept.
   */
  type(key, event) {
    const { scale } = this;
    const continues = key === "Backspace" || (this.#letters && key.length === 1);
    if (!continues && !Picker.begins(scale, key, event)) return false;
    const isNumber = !scale.words.length || (!this.#letters && scale.numbered && /\d|Backspace/.test(key));
    if (isNumber) this.#typeDigit(key);
    else this.#spell(key === "Backspace" ? this.#letters.slice(0, -1) : this.#letters + event.key);
    return true;
  }

  /** The first digit after a pick starts afresh. */
  #typeDigit(key) {
    const typed = key === "Backspace" ? this.field.value.slice(0, -1) : this.#digits + key;
    const noSuchWord = this.scale.words.length && this.scale.parse(typed) === null;
    this.field.value = noSuchWord && key !== "Backspace" ? key : typed;
    this.#changed(true);
  }

  #spell(letters) {
    this.pick(letters ? this.scale.wordBegun(letters) : null);
    this.#letters = letters;
    if (letters && this.value === null) this.field.options[0].text = `${letters}? (Esc)`;
  }

  #changed(typed) {
    this.#letters = "";
    this.#digits = typed ? this.field.value : "";
    if (this.scale.words.length) this.field.options[0].text = NO_WORD;
    this.onChange(this.value);
  }
}
