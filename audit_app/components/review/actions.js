// What can be answered on a card, and a button for every key that does.
import { button, el, icon, keycap } from "../dom.js";
import { Picker } from "../picker.js";

/** Why a card can't take an action, or "" if it can. Every card takes exclude and unsure. */
export function objection(card, action) {
  if (action === "exclude" || action === "unsure") return "";
  if (card.missing) return "This image can't be opened. Exclude it, or pass it as unsure.";
  if (card.rating && action !== "rate")
    return "This card asks for your own rating. Type it, then press Enter.";
  if (action !== "accept" || !(card.blind || card.unusual)) return "";
  return "This card shows no suggestion to accept. Keep its label, or set another.";
}

function likeliestAction(card) {
  if (card.missing) return "unsure";
  if (card.unusual) return "exclude";
  if (card.blind) return null;
  return card.changes && card.pWrong > 0.5 ? "accept" : "reject";
}

/** Returns { node, picker }. Exclude and Unsure are in the same place on every card. */
export function actionBar(card, scale, { onDecide, onStep, onSet, onPicked }) {
  const action = (name, label, title, classes = "") =>
    button(
      classes + (name === likeliestAction(card) ? ".primary" : ""),
      {
        onclick: () => onDecide(name),
        disabled: Boolean(objection(card, name)),
        title,
        "aria-keyshortcuts": scale.keys[name].toUpperCase(),
      },
      icon(name),
      el("span.wrap", {}, label),
      keycap(scale.keys[name]),
    );
  const stepper = (direction, name, label) =>
    button(
      ".step",
      { onclick: () => onStep(direction), repeats: true, "aria-label": label, title: label },
      icon(name),
    );
  const setButton = button(
    "",
    { onclick: onSet, disabled: card.missing, "aria-keyshortcuts": "Enter" },
    card.rating ? "Rate" : "Set",
    keycap("↵"),
  );
  const picker = new Picker(scale, (value) => {
    onPicked(value);
    setButton.classList.toggle("primary", value !== null);
  });
  const labelled = () => [
    card.changes && !objection(card, "accept")
      ? action("accept", `Accept ${card.suggested.text}`, "The suggestion is right", ".wide")
      : button(".wide", { disabled: true }, icon("accept"), "Accept"),
    action("reject", `Keep ${card.given.text}`, "The given label is right", ".wide"),
  ];
  const node = el(
    ".row.actions",
    {},
    card.rating ? el(".spacer") : labelled(),
    el(".setter", {}, stepper(-1, "left", "Lower"), picker.field, stepper(1, "right", "Higher"), setButton),
    action("exclude", "Exclude", "The image doesn't belong in the data set"),
    action("unsure", "Unsure", "Leave the label as it is, unverified"),
  );
  return { node, picker };
}
