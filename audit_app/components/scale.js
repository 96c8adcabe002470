// The scale as the reviewer meets it: stepping along it, typing on it and drawing it.

// The letters that each command may take, best first.
const COMMAND_LETTERS = {
  accept: "ayj",
  reject: "klo",
  exclude: "xqr",
  unsure: "uiw",
  undo: "z",
  blind: "bv",
};
const SPARE_LETTERS = "qjvwfgptcdehilmnorsy";

/** A letter that begins one of the scale's words types that word, so its command moves to another. */
function commandKeys(words) {
  const taken = new Set(words.map((word) => word[0]?.toLowerCase()));
  const keys = {};
  for (const [command, letters] of Object.entries(COMMAND_LETTERS)) {
    keys[command] = [...letters, ...SPARE_LETTERS].find((letter) => !taken.has(letter)) ?? "";
    taken.add(keys[command]);
  }
  return keys;
}

export class Scale {
  /** From core.review.axis.describe_scale. */
  constructor(description) {
    Object.assign(this, description);
    this.keys = commandKeys(this.words);
    /** Whether a digit picks a word by its place. It can't among words such as "18-25". */
    this.numbered = this.words.length > 0 && !this.words.some((word) => /^\d/.test(word));
  }

  commandOf(key) {
    return Object.keys(this.keys).find((command) => this.keys[command] === key);
  }

  /** The value of the word that is these letters, or else of the first that begins with them; or null. */
  wordBegun(letters) {
    const begun = letters.toLowerCase();
    const words = this.words.map((word) => word.toLowerCase());
    const place = words.includes(begun)
      ? words.indexOf(begun)
      : words.findIndex((word) => word.startsWith(begun));
    return this.bars[place] ?? null;
  }

  /** Whether two values are the tolerance or more apart, as core's Scale.differs has it. */
  differs(first, second) {
    const tolerance = this.tolerance + this.growth * Math.min(Math.abs(first), Math.abs(second));
    return Math.abs(first - second) >= tolerance * (1 - 1e-9);
  }

  format(value) {
    return this.words.length ? this.words[this.bars.indexOf(value)] : String(Number(value.toPrecision(12)));
  }

  /** The value that typed digits mean, or null. Words are typed as their place in the order, from 1. */
  parse(typed) {
    if (!/^-?(\d+[.,]?\d*|[.,]\d+)$/.test(typed.trim())) return null;
    const number = Number(typed.replace(",", "."));
    if (!this.words.length) return number;
    return this.bars[number - 1] ?? null;
  }

  /** What to type for a value. */
  typed(value) {
    return this.words.length ? String(this.bars.indexOf(value) + 1) : this.format(value);
  }

  get hint() {
    return [this.low, this.high].map((end) => Number(end.toPrecision(4))).join(" to ");
  }

  contains(value) {
    return value >= this.low && value <= this.high;
  }

  /** The question that a typed value outside the scale raises. */
  beyondEnds(value) {
    return `${value} is outside the given labels, ${this.hint}. Press Enter again if you mean it.`;
  }

  /** The next code, or round number, in a direction of -1 or 1. */
  step(value, direction, large = false) {
    if (this.coded) {
      const beyond = this.bars.filter((code) => direction * (code - value) > 0);
      return beyond.at(direction > 0 ? 0 : -1) ?? value;
    }
    // Just inside the next step, since on a long tail the one down from 100 is finer than the one up.
    const nudge = this.#nudgeAt(value + (direction * this.nudge) / 2);
    return this.#rounded(value + direction * nudge * (large ? 5 : 1));
  }

  /** Where a value lies on the chart, from 0 to 1. Each bar is equally wide and centred on its value. */
  position(value) {
    const { bars } = this;
    const above = bars.findIndex((bar) => bar > value);
    const upper = Math.max(1, above < 0 ? bars.length - 1 : above);
    const index = upper - 1 + (value - bars[upper - 1]) / (bars[upper] - bars[upper - 1]);
    return Math.min(1, Math.max(0, (index + 0.5) / bars.length));
  }

  valueAt(position) {
    const { bars } = this;
    const index = Math.min(bars.length - 1, Math.max(0, position * bars.length - 0.5));
    if (this.coded) return bars[Math.round(index)];
    const [lower, upper] = [bars[Math.floor(index)], bars[Math.ceil(index)]];
    return this.#rounded(lower + (index % 1) * (upper - lower));
  }

  /** On a long tail, steps keep two significant figures. */
  #nudgeAt(value) {
    return this.tailed ? Math.max(this.nudge, 10 ** Math.floor(Math.log10(Math.abs(value)) - 1)) : this.nudge;
  }

  #rounded(value) {
    const nudge = this.#nudgeAt(value);
    const round = Number((Math.round(value / nudge) * nudge).toPrecision(12));
    return Math.min(this.high, Math.max(this.low, round));
  }
}
