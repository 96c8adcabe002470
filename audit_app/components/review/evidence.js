// The right half of a card: the labels, the reason, the ladder and the image's relatives.
import { button, el, icon, percent } from "../dom.js";
import { SIZES } from "../pictures.js";

const SOL_RULE =
  "SOL (stochastic order learning) is one of the models behind the suggestion. Its own published rule " +
  "only nudges the labels that it takes for outliers, and is shown for comparison.";

export const BEST_GUESS =
  "The likeliest truth if the given label is wrong. It is too unsure to be taken unseen, so bulk accept and " +
  "the export's suggestions leave it out.";

const label = (role, caption, text) =>
  el(`.label.${role}`, { "data-long": text.length > 7 }, el(".eyebrow", {}, caption), el(".label-text.clip", { title: text }, text));

/** What the given label or the offered one is called on this card. */
export const roleName = (card, role) => (role === "suggested" && card.guess ? "best guess" : role);

function chancePill(pWrong) {
  return el(`span.pill${pWrong > 0.5 ? ".alarm" : ""}`, { title: "The chance that the given label is wrong" }, `${percent(pWrong)} likely wrong`);
}

export function verdict(card, blind) {
  const given = label("given", "Given", card.given.text);
  if (blind) {
    return el(".verdict", {},
      el(".row.labels", {}, given, icon("arrow"), label("muted", "Suggested", "?"), el(".spacer"),
        el("span.pill.info", {}, card.check ? "Random check" : "Blind")),
      el("p.reason", {}, "Is the given label right? Keep it, or set another."),
      el("p.hint", {}, card.check && "Random checks count the wrong labels that the model can't see. ", "Its opinion follows your answer."));
  }
  const suggested = card.changes
    ? label("suggested", card.guess ? "Best guess" : "Suggested", card.suggested.text)
    : label("muted", "Suggested", "no change");
  if (card.guess) suggested.title = BEST_GUESS;
  const solRule = card.solRule !== null && el("span.sol-rule.clip", { title: SOL_RULE }, `SOL's rule: ${card.solRule || "no change"}`);
  return el(".verdict", {},
    el(".row.labels", {}, given, icon("arrow"), suggested, el(".spacer"), chancePill(card.pWrong)),
    el(".row", {}, el("p.reason.clip", { title: card.reason }, card.reason), el(".spacer"), solRule));
}

/** Thumbnails that are compared with the image on hover, and whose label is picked on click. */
function thumbnails(others, note, { pictures, onCompare, onPick, onSet }) {
  return others.map((other) =>
    button(".other", {
      "data-role": other.role,
      "data-spare": other.spare,
      style: other.column && `grid-area: ${other.spare ? 2 : 1} / ${other.column}`,
      title: `${other.name}\nClick to pick its label, double-click to set it`,
      onpointermove: (event) => (event.movementX || event.movementY) && onCompare(other),
      onpointerleave: () => onCompare(null),
      onclick: () => other.value !== null && onPick(other.value),
      ondblclick: onSet,
    },
    pictures.show(other, SIZES.thumbnail, { patient: true }),
    el(".caption", {}, el("b.clip", {}, other.text),
      other.verified && el("span.verified", { title: "Verified by a person" }, icon("accept")),
      el("span.note.clip", {}, note(other)))));
}

/** Two examples a rung, or one where the image's relatives need the room. */
export function ladderExamples(card, blind) {
  return (blind ? card.blindLadder : card.ladder).filter(({ spare }) => !spare || !card.relatives.length);
}

export function ladder(card, blind, handlers) {
  const examples = ladderExamples(card, blind);
  const rungs = [...new Set(examples.map(({ rung }) => rung))];
  const placed = examples.map((example) => ({
    ...example,
    role: blind && example.role !== "given" ? "" : example.role,
    column: rungs.indexOf(example.rung) + 1,
  }));
  return rungs.length > 0 && el("section.ladder", {},
    el(".row", {}, el("h3", {}, "Trusted look-alikes"), el(".spacer"), el("span.hint", {}, "Point at one to compare")),
    el(".rungs", {}, thumbnails(placed, ({ role, spare }) => (spare ? "" : roleName(card, role)), handlers)));
}

export function relatives(card, handlers) {
  const note = ({ role }) => (role === "copy" ? "copy" : "group");
  const kinds = new Set(card.relatives.map(({ role }) => (role === "copy" ? "copies" : "group")));
  return card.relatives.length > 0 && el("section.relatives", {},
    el("h3", {}, `Its ${[...kinds].join(" and ")}`, card.moreRelatives > 0 && ` (${card.moreRelatives} more)`),
    el(".row", {}, thumbnails(card.relatives, kinds.size > 1 ? note : () => "", handlers)));
}
