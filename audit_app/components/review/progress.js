// Where the reviewer stands, and what became of the card before.
import { button, el, percent, whole } from "../dom.js";
import { describe } from "../feedback.js";
import { SIZES } from "../pictures.js";
import { Scale } from "../scale.js";
import { roleName } from "./evidence.js";

function nextStep({ left, advice, round, training }, { onRetrain, go }) {
  const title = advice.text;
  if (left.outranked)
    return el("span.pill.alarm", { title: left.text }, "Checks find errors that the model misses");
  if (training) {
    const hint = { title: "Go on reviewing: its findings will join in." };
    return el("span.pill", hint, round === 0 ? "Taking a closer look" : "Round running");
  }
  if (round === 0) return null;
  const steps = {
    retrain: ["Retrain now", onRetrain],
    check: ["Making random checks"],
    suggest: ["Take the suggestions", go && (() => go("suggestions"))],
    stop: ["You can stop", go && (() => go("export"))],
  };
  const [label, onclick] = steps[advice.step] ?? [];
  return onclick
    ? button(".pill.calm", { title, onclick }, label)
    : label && el("span.pill", { title }, label);
}

/** The counts, and the next step when that is not to go on. */
export function standing(status, handlers) {
  const { reviewed, changed, left, split } = status;
  const figure = (number, words, title) =>
    el("span.figure", { title }, el("b", {}, whole(number)), ` ${words}`);
  if (split) {
    const seeResult = { title: split.text, onclick: () => handlers.go("overview") };
    return [
      figure(split.checks, "random checks", split.text),
      split.measured
        ? button(".pill.calm", seeResult, "Measured: see the result")
        : el("span.pill", { title: split.text }, "Not measured yet"),
    ];
  }
  return [
    figure(reviewed, "reviewed"),
    figure(changed, "changed"),
    left.known && figure(left.estimate, `wrong left (${whole(left.low)}–${whole(left.high)})`, left.text),
    nextStep(status, handlers),
  ];
}

/** What is worth a notice between one status and the next, if anything. */
export function news(before, now) {
  if (now.split) return now.split.measured && !before.split.measured ? now.split.text : null;
  if (now.left.outranked && !before.left.outranked) return now.advice.text;
  if (now.round > before.round) {
    return `${before.round === 0 ? "The closer look" : `Round ${now.round}`} is ready. The next cards come from it.`;
  }
  const atTheEnd = !now.training && now.round > 0 && ["suggest", "stop"].includes(now.advice.step);
  return atTheEnd && now.advice.step !== before.advice.step ? now.advice.text : null;
}

/** What blind mode had hidden. A rating card reveals nothing, since that would sway the next rating. */
function reveal({ card, decision }) {
  if (!card.blind || card.rating || card.missing || card.unusual) return null;
  const believed = card.guess && card.pWrong <= 0.5 ? card.given : card.suggested;
  const differs = new Scale(card.scale).differs(decision.value, believed.value);
  const pill = differs
    ? el("span.pill.alarm", {}, "The model differs")
    : el("span.pill.calm", {}, "The model agrees");
  const offer = card.changes
    ? `${roleName(card, "suggested")} ${card.suggested.text}`
    : "no change suggested";
  const text = `${card.reason} · ${offer} · ${percent(card.pWrong)} likely wrong`;
  return [decision.value !== undefined && pill, el("span.muted.wrap", { title: text }, text)];
}

/** The previous card and what she decided, unless she has just undone a decision. */
export function lastStep({ current, history }, pictures) {
  if (current?.undone) return el("span.muted", {}, "Undone. This image waits for a decision again.");
  const last = history.at(-1);
  return (
    last && [
      pictures.show(last.card, SIZES.card),
      el("b.wrap.decided", {}, describe(last.decision)),
      reveal(last),
    ]
  );
}
