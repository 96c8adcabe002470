// Where the reviewer stands, and what became of the card before.
import { button, el, icon, keycap, percent, whole } from "../dom.js";
import { describe } from "../feedback.js";
import { SIZES } from "../pictures.js";
import { roleName } from "./evidence.js";

/** The counts, and a button for the next step when that is not to go on. */
export function standing({ reviewed, changed, left, advice, training }, { onRetrain, onStop }) {
  const figure = (number, words, title) =>
    el("span.figure", { title }, el("b", {}, whole(number)), ` ${words}`);
  const [label, onclick] =
    { retrain: ["Retrain now", onRetrain], stop: ["You can stop", onStop] }[advice.step] ?? [];
  return [
    figure(reviewed, "reviewed"),
    figure(changed, "changed"),
    left.known && figure(left.estimate, `wrong left (${whole(left.low)}–${whole(left.high)})`, left.text),
    training
      ? el("span.pill", { title: "Go on reviewing: its findings will join in." }, "Round running")
      : label && button(".pill.calm", { title: advice.text, onclick }, label),
  ];
}

/** The previous card: what she decided, beside what the model thought. */
export function reveal(played, pictures, onUndo) {
  const undo = button(
    ".quiet",
    { onclick: onUndo, disabled: !played, "aria-keyshortcuts": "Z" },
    icon("undo"),
    "Undo",
    keycap("Z"),
  );
  if (!played)
    return [
      el("span.muted", {}, "Press A to accept, K to keep, or type a label's number and press Enter."),
      el(".spacer"),
      undo,
    ];
  const { card, decision } = played;
  const decided = decision.value ?? null;
  const believed = card.guess && card.pWrong <= 0.5 ? card.given : card.suggested;
  const agrees = Math.abs(decided - believed.value) < card.scale.tolerance * (1 - 1e-9);
  const opinion = card.changes
    ? `${roleName(card, "suggested")} ${card.suggested.text}`
    : "no change suggested";
  return [
    pictures.show(card, SIZES.card),
    el("b.clip.decided", {}, describe(decision)),
    card.blind &&
      decided !== null &&
      el(`span.pill.${agrees ? "calm" : "alarm"}`, {}, agrees ? "The model agrees" : "The model differs"),
    el("span.muted.clip", {}, `${card.reason} · ${opinion} · ${percent(card.pWrong)} likely wrong`),
    el(".spacer"),
    undo,
  ];
}
