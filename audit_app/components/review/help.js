// The keys, and what the parts of a card mean.
import { button, el, icon, keycap, openDialog } from "../dom.js";
import { BEST_GUESS } from "./evidence.js";

const keyList = ({ keys, words }) => [
  [[keys.accept], "Accept the suggested label"],
  [[keys.reject], "Keep the given label"],
  [[words.length ? "abc" : "0–9", "Enter"], "Set a label by typing it"],
  [["←", "→", "Enter"], "Set by stepping; ↑ ↓ go faster"],
  [[keys.exclude], "Exclude the image from the data set"],
  [[keys.unsure], "Unsure: leave it as it is"],
  [[keys.undo], "Undo, as far back as you like"],
  [["Space"], "Zoom; or click, or scroll"],
  [[keys.blind], "Blind mode on or off"],
  [["Esc"], "Clear what you typed"],
];
const TERMS = [
  ["The chart", "is the chance of each label being the true one. Orange bars agree with the given label."],
  [
    "Trusted look-alikes",
    "are similar images whose labels are probably right, or verified (✓). Find where this one fits.",
  ],
  ["Best guess:", BEST_GUESS],
  ["Blind mode", "hides the suggestion until you have answered."],
  ["Rating cards", "hide the given label too. They ask for your own opinion, and change no label."],
];

export function openHelp(parent, scale) {
  const close = button(".quiet", { onclick: () => dialog.close(), "aria-label": "Close" }, icon("close"));
  const dialog = openDialog(
    parent,
    ".help",
    el(".row", {}, el("h2", {}, "Reviewing"), el(".spacer"), close),
    el(
      ".key-list",
      {},
      keyList(scale).map(([keys, meaning]) => el(".row", {}, el("span.keys", {}, keys.map(keycap)), meaning)),
    ),
    TERMS.map(([term, meaning]) => el("p.muted", {}, el("b", {}, term), ` ${meaning}`)),
  );
  return dialog;
}
