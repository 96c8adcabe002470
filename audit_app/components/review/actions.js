// A button for every key that decides.
import { button, el, icon, keycap } from "../dom.js";
import { Picker } from "../picker.js";

/** Returns { node, picker }. The likelier answer stands out, except on a blind card. */
export function actionBar(card, scale, { blind, onDecide, onStep, onSet, onPicked }) {
  const doubted = card.changes && card.pWrong > 0.5;
  const favourite = blind ? null : doubted ? "accept" : "reject";
  const action = (name, key, label, title, classes = "") =>
    button(
      classes + (name === favourite ? ".primary" : ""),
      {
        onclick: () => onDecide(name),
        disabled: name === "accept" && blind,
        title,
        "aria-keyshortcuts": key,
      },
      icon(name),
      el("span.clip", {}, label),
      keycap(key),
    );
  const stepper = (direction, name, label) =>
    button(".step", { onclick: () => onStep(direction), "aria-label": label, title: label }, icon(name));
  const setButton = button("", { onclick: onSet, "aria-keyshortcuts": "Enter" }, "Set", keycap("↵"));
  const picker = new Picker(scale, (value) => {
    onPicked(value);
    setButton.classList.toggle("primary", value !== null);
  });
  const node = el(
    ".row.actions",
    {},
    action(
      "accept",
      "A",
      blind ? "Accept" : `Accept ${card.suggested.text}`,
      "The suggestion is right",
      ".wide",
    ),
    action("reject", "K", `Keep ${card.given.text}`, "The given label is right", ".wide"),
    el(".setter", {}, stepper(-1, "left", "Lower"), picker.field, stepper(1, "right", "Higher"), setButton),
    action("exclude", "X", "Exclude", "The image doesn't belong in the data set"),
    action("unsure", "U", "Unsure", "Leave the label as it is, unverified"),
  );
  return { node, picker };
}
