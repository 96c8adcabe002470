// The right half of a card: the labels, the reason, the ladder and the image's relatives.
import { button, el, icon, percent, whole } from "../dom.js";
import { SIZES } from "../pictures.js";

const SOL_RULE =
  "SOL (stochastic order learning) is one of the models behind the suggestion. Its own published rule " +
  "only nudges the labels that it takes for outliers, and is shown for comparison.";

export const BEST_GUESS =
  "The likeliest truth if the given label is wrong. It is too unsure to be taken unseen, so bulk accept and " +
  "the export's suggestions leave it out.";

/** What the given label or the offered one is called on this card. */
export const roleName = (card, role) => (role === "suggested" && card.guess ? "best guess" : role);

function labels(card, [role, caption, offered], pill) {
  const label = (role, caption, text) =>
    el(`.label.${role}`, {}, el(".eyebrow", {}, caption), el(".label-text.clip", { title: text }, text));
  const suggested = label(role, caption, offered);
  if (role === "suggested" && card.guess) suggested.title = BEST_GUESS;
  const parts = [label("given", "Given", card.given.text), icon("arrow"), suggested, el(".spacer"), pill];
  return el(".row.labels", { "data-long": card.scale.words.length > 0 || card.given.text.length > 6 }, parts);
}

function blindVerdict(card) {
  const pill = el("span.pill.info", {}, card.check ? "Random check" : "Blind");
  const why = card.check
    ? "Random checks count the wrong labels that the model can't see."
    : "The model's opinion follows your answer.";
  const question = el("p.reason", {}, "Is the given label right? Keep it, or set another.");
  return el(".verdict", {}, labels(card, ["muted", "Suggested", "?"], pill), question, el("p.hint", {}, why));
}

export function verdict(card, blind) {
  if (blind) return blindVerdict(card);
  const offer = card.changes
    ? ["suggested", roleName(card, "suggested"), card.suggested.text]
    : ["muted", "Suggested", "no change"];
  const title = "The chance that the given label is wrong";
  const pill = el(
    `span.pill${card.pWrong > 0.5 ? ".alarm" : ""}`,
    { title },
    `${percent(card.pWrong)} likely wrong`,
  );
  const reason = el("p.reason.clip", { title: card.reason }, card.reason);
  const solRule =
    card.solRule && el("span.sol-rule.clip", { title: SOL_RULE }, `SOL's rule: ${card.solRule}`);
  return el(".verdict", {}, labels(card, offer, pill), el(".row", {}, reason, el(".spacer"), solRule));
}

/** A thumbnail that is set beside the image on hover, and whose label is picked on click. */
function thumbnail(other, note, { pictures, onCompare, onPick, onSet }) {
  const attributes = {
    "data-role": other.role,
    "data-spare": other.spare,
    title: `${other.name}\nClick to pick its label, double-click to set it`,
    // A pointer that merely rests where the next card's ladder appears asks for nothing.
    onpointermove: (event) => (event.movementX || event.movementY) && onCompare(other),
    onpointerleave: () => onCompare(null),
    onclick: () => other.value !== null && onPick(other.value),
    ondblclick: onSet,
  };
  const tick = other.verified && el("span.verified", { title: "Verified by a person" }, icon("accept"));
  const caption = el(
    ".caption",
    {},
    el("b.clip", {}, other.text),
    tick,
    note && el("span.note.clip", {}, note),
  );
  return button(".other", attributes, pictures.show(other, SIZES.thumbnail, { patient: true }), caption);
}

/** How near is near enough to accept or keep. On a scale of codes that mostly goes without saying. */
function nearEnough({ coded, words, bars, tolerance }) {
  const worthSaying = !words.length && (!coded || tolerance > bars[1] - bars[0]);
  return worthSaying && `Less than ${tolerance} off counts as right`;
}

export const ladderExamples = (card, blind) => (blind ? card.blindLadder : card.ladder);

export function ladder(card, blind, handlers) {
  const examples = ladderExamples(card, blind);
  if (!examples.length) return null;
  const rungs = [...new Set(examples.map(({ rung }) => rung))];
  const placed = examples.map((example) => {
    const role = blind && example.role !== "given" ? "" : example.role;
    const note = !example.spare && !card.scale.words.length && roleName(card, role);
    const node = thumbnail({ ...example, role }, note, handlers);
    node.style.gridArea = `${example.spare ? 2 : 1} / ${rungs.indexOf(example.rung) + 1}`;
    return node;
  });
  const hint = el("span.hint", {}, nearEnough(card.scale) || "Point at one to compare");
  const heading = el(".row", {}, el("h3", {}, "Trusted look-alikes"), el(".spacer"), hint);
  return el("section.ladder", {}, heading, el(".rungs", {}, placed));
}

export function relatives(card, handlers) {
  if (!card.relatives.length) return null;
  const kinds = [...new Set(card.relatives.map(({ role }) => (role === "copy" ? "copies" : "group")))];
  const more = card.moreRelatives > 0 && ` (${whole(card.moreRelatives)} more)`;
  const shown = card.relatives.map((other) => thumbnail(other, kinds.length > 1 && other.role, handlers));
  return el("section.relatives", {}, el("h3", {}, `Its ${kinds.join(" and ")}`, more), el(".row", {}, shown));
}
