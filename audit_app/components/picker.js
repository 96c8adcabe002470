// Choosing a label by typing, stepping or pointing, before it is set.
import { el } from "./dom.js";

const PAUSE_ENDING_A_WORD_MS = 1500;

export class Picker {
  #typing = "";
  #spelling = { text: "", at: 0 };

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

  /**
   * A letter of one of the scale's words; false if the key is not that. Once a word has begun every letter
   * belongs to it, or the A of "Moderate" would accept. A key that `isShortcut` can't begin one.
   */
  spell(key, isShortcut) {
    const now = performance.now();
    const begun = now - this.#spelling.at < PAUSE_ENDING_A_WORD_MS ? this.#spelling.text : "";
    if (!begun && (isShortcut || !/^\p{L}$/u.test(key))) return false;
    if (key.length > 1 && key !== "Backspace") return false;
    const text = key === "Backspace" ? begun.slice(0, -1) : begun + key;
    const words = this.scale.words.map((word) => word.toLowerCase());
    const place = words.includes(text) ? words.indexOf(text) : words.findIndex((word) => word.startsWith(text));
    if (!begun && place < 0) return false;
    this.pick(text && place >= 0 ? this.scale.bars[place] : null);
    this.#spelling = { text, at: now };
    return true;
  }

  #changed(typed) {
    this.#spelling = { text: "", at: 0 };
    this.#typing = typed ? this.field.value : "";
    this.onChange(this.value);
  }
}
