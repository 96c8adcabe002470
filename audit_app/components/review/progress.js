// Where the reviewer stands, and what became of the card before.
import { button, el, icon, keycap, percent, whole } from "../dom.js";
import { describe } from "../feedback.js";
import { SIZES } from "../pictures.js";
import { roleName } from "./evidence.js";

const NEXT_STEPS = { retrain: ["rounds", "Time to retrain"], stop: ["export", "You can stop"] };

/** `go(page)` opens a page of the app; there is none in a notebook. */
export function standing(status, go) {
  const figure = (number, words, title) => el("span.figure", { title }, el("b", {}, number), ` ${words}`);
  const [page, label] = (!status.training && NEXT_STEPS[status.advice.step]) || [];
  return [
    figure(whole(status.reviewed), "reviewed"),
    figure(whole(status.changed), "changed"),
    figure(`${whole(status.left.low)}–${whole(status.left.high)}`, "wrong left", status.left.text),
    status.training && el("span.pill", { title: "Go on reviewing: it will join in when it is done." }, "Round running"),
    label && button(".pill.calm", { title: status.advice.text, onclick: () => go?.(page) }, label),
  ];
}

/** The previous card: what she decided, beside what the model thought. */
export function reveal(played, pictures, onUndo) {
  const undo = button(".quiet", { onclick: onUndo, disabled: !played, "aria-keyshortcuts": "Z" }, icon("undo"), "Undo", keycap("Z"));
  if (!played) return [el("span.muted", {}, "Your last decision will show here."), el(".spacer"), undo];
  const { card, decision } = played;
  const decided = decision.value ?? null;
  const believed = card.guess && card.pWrong <= 0.5 ? card.given : card.suggested;
  const agrees = Math.abs(decided - believed.value) < card.scale.tolerance * (1 - 1e-9);
  const opinion = card.changes ? `${roleName(card, "suggested")} ${card.suggested.text}` : "no change suggested";
  return [
    pictures.show(card, SIZES.card),
    el("b.clip.decided", {}, describe(decision)),
    card.blind && decided !== null && el(`span.pill.${agrees ? "calm" : "alarm"}`, {}, agrees ? "The model agrees" : "The model differs"),
    el("span.muted.clip", {}, `${card.reason} · ${opinion} · ${percent(card.pWrong)} likely wrong`),
    el(".spacer"),
    undo,
  ];
}
