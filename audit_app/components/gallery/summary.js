// The line above the tiles: how many there are, and what can be done to many at once.
import { button, counted, el, icon, keycap, whole } from "../dom.js";
import { ACTION_NAMES } from "./tile.js";

const keyHints = ({ accept, reject }) => [
  [["←", "→"], "move"],
  [[accept], "accept"],
  [[reject], "keep"],
  [["Space"], "select"],
  [["↵"], "open"],
];

export function summary({ total, keys, selected, canUndo, onSelectAll, onBulk, onUndo }) {
  const all = selected < total && button(".quiet", { onclick: () => onSelectAll(true) }, "Select all");
  if (selected) {
    const act = ([action, name]) => {
      const attributes = { onclick: () => onBulk(action), "aria-label": `${name} selected`, title: name };
      return button(action === "accept" ? ".primary" : "", attributes, icon(action), el("span", {}, name));
    };
    const clear = button(".quiet", { onclick: () => onSelectAll(false) }, "Clear");
    return [
      el("b", {}, `${whole(selected)} selected`),
      all,
      clear,
      el(".spacer"),
      Object.entries(ACTION_NAMES).map(act),
    ];
  }
  const hints = keys && keyHints(keys).map(([caps, words]) => el("span", {}, caps.map(keycap), ` ${words}`));
  const undo = {
    onclick: onUndo,
    disabled: !canUndo,
    "aria-label": "Undo the last decision",
    title: "Undo",
  };
  return [
    el("b.total", {}, counted(total, "image")),
    all,
    el(".spacer"),
    el(".row.key-hints", {}, hints),
    button(".quiet", undo, icon("undo"), el("span", {}, "Undo")),
    button("", { onclick: () => onBulk("accept"), disabled: !total }, "Accept in bulk…"),
  ];
}
