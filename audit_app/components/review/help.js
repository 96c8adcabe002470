// The keys, and what the parts of a card mean.
import { button, el, icon, openDialog } from "../dom.js";
import { BEST_GUESS } from "./evidence.js";

const KEYS = [
  [["A"], "Accept the suggested label"],
  [["K"], "Keep the given label"],
  [["0–9", "Enter"], "Set a label by typing it"],
  [["←", "→", "Enter"], "Set by stepping; ↑ ↓ go faster"],
  [["X"], "Exclude the image from the data set"],
  [["U"], "Unsure: leave it as it is"],
  [["Z"], "Undo, as far back as you like"],
  [["Space"], "Zoom; or click, or scroll"],
  [["B"], "Blind mode on or off"],
  [["Esc"], "Clear what you typed"],
];
const TERMS = [
  ["The chart", "is the chance of each label being the true one. Orange bars agree with the given label."],
  [
    "Trusted look-alikes",
    "are similar images whose labels are probably right, or verified (✓). Find where this one fits.",
  ],
  ["Best guess:", BEST_GUESS],
  ["Blind cards", "hide the suggestion until you have answered. Random checks are always blind."],
  [
    "SOL's rule",
    "is the nudge that one of the models, stochastic order learning, would give the label by itself.",
  ],
];

export function openHelp(parent) {
  const close = button(".quiet", { onclick: () => dialog.close(), "aria-label": "Close" }, icon("close"));
  const dialog = openDialog(
    parent,
    ".help",
    el(".row", {}, el("h2", {}, "Reviewing"), el(".spacer"), close),
    el(
      ".key-list",
      {},
      KEYS.map(([keys, meaning]) =>
        el(
          ".row",
          {},
          el(
            "span.keys",
            {},
            keys.map((key) => el("kbd", {}, key)),
          ),
          meaning,
        ),
      ),
    ),
    TERMS.map(([term, meaning]) => el("p.muted", {}, el("b", {}, term), ` ${meaning}`)),
  );
  return dialog;
}
