// Where the reviewer stands, and what became of the card before.
import { button, el, percent, whole } from "../dom.js";
import { describe } from "../feedback.js";
import { SIZES } from "../pictures.js";
import { Scale } from "../scale.js";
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

function modelsOpinion(card) {
  if (card.rating || card.missing) return null; // A label shown after each rating would sway the next.
  const offer = card.changes
    ? `${roleName(card, "suggested")} ${card.suggested.text}`
    : "no change suggested";
  const text = card.unusual
    ? card.reason
    : `${card.reason} · ${offer} · ${percent(card.pWrong)} likely wrong`;
  return el("span.muted.wrap", { title: text }, text);
}

function agreement({ card, decision }) {
  if (!card.blind || card.rating || card.unusual || decision.value === undefined) return null;
  const believed = card.guess && card.pWrong <= 0.5 ? card.given : card.suggested;
  return new Scale(card.scale).differs(decision.value, believed.value)
    ? el("span.pill.alarm", {}, "The model differs")
    : el("span.pill.calm", {}, "The model agrees");
}

/** The previous card: what she decided, beside what the model thought. Or else what she has just undone. */
export function lastStep({ current, history }, pictures) {
  if (current?.undone) return el("span.muted", {}, "Undone. This image waits for a decision again.");
  const last = history.at(-1);
  return (
    last && [
      pictures.show(last.card, SIZES.card),
      el("b.wrap.decided", {}, describe(last.decision)),
      agreement(last),
      modelsOpinion(last.card),
    ]
  );
}
