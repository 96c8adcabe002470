// The right half of a card: the labels, the reason, the ladder and the image's relatives.
import { button, counted, el, icon, percent, whole } from "../dom.js";
import { SIZES } from "../pictures.js";

const RATINGS = {
  check: ["Random check", "Drawn at random, to count the errors that the model misses."],
  rating: ["Blind rating", "A few of these show whether all labels are a little off."],
  second_opinion: ["Second opinion", "A colleague has judged this image. Yours shows how well you agree."],
  third_opinion: ["Third opinion", "Two reviewers disagreed on this image."],
};
const VOTES_LISTED = 5;
const LONGEST_LARGE_LABEL = 6;

export const BEST_GUESS =
  "The likeliest truth if the given label is wrong. It is too unsure to be taken unseen, so bulk accept and " +
  "the Suggestions page leave it out.";

/** What the given label or the offered one is called on this card. */
export const roleName = (card, role) => (role === "suggested" && card.guess ? "best guess" : role);

const label = (role, caption, text) =>
  el(
    `.label.${role}`,
    { title: caption === "best guess" && BEST_GUESS },
    el(".eyebrow", {}, caption),
    el(".label-text.wrap", { title: text }, text),
  );

function votesInWords({ count, tally, spread }) {
  const each = tally.flatMap((vote) => Array(Math.min(Math.round(vote.count), VOTES_LISTED)).fill(vote.text));
  if (each.length && count <= VOTES_LISTED) return `${counted(count, "vote")}: ${each.join(", ")}`;
  const range =
    tally.length > 1 ? `, from ${tally[0].text} to ${tally.at(-1).text}` : ` for ${tally[0]?.text}`;
  return counted(count, "vote") + (tally.length ? range : spread && `, spread ±${spread}`);
}

/** What stands beside the given label, the pill, and the sentence under them. */
function finding(card) {
  if (card.unusual) return [null, el("span.pill.alarm", {}, "Unusual image"), card.reason];
  if (card.blind) {
    return [
      label("muted", "Suggested", "?"),
      el("span.pill.info", {}, "Blind"),
      "Is the given label right? Keep it, or set another.",
    ];
  }
  const title = "The chance that the given label is wrong";
  return [
    card.changes
      ? label("suggested", roleName(card, "suggested"), card.suggested.text)
      : label("muted", "Suggested", "no change"),
    el(`span.pill${card.pWrong > 0.5 ? ".alarm" : ""}`, { title }, `${percent(card.pWrong)} likely wrong`),
    card.reason,
  ];
}

function ratingPrompt({ purpose, reason }) {
  const [name, why] = RATINGS[purpose];
  return el(
    ".verdict",
    {},
    el(
      ".row.labels",
      {},
      el("h2", {}, "How would you label it?"),
      el(".spacer"),
      el("span.pill.info", {}, name),
    ),
    el("p.reason", {}, reason || why),
    el("p.muted", {}, "Its label is hidden so that it can't sway you. Your answer changes no label."),
  );
}

export function verdict(card) {
  if (card.rating) return ratingPrompt(card);
  const [beside, pill, reason] = finding(card);
  const long = [card.given.text, ...card.scale.words].some((text) => text.length > LONGEST_LARGE_LABEL);
  const labels = [label("given", "Given", card.given.text), beside && [icon("arrow"), beside]];
  return el(
    ".verdict",
    { "data-long": long },
    el(".row.labels", {}, labels, !long && [el(".spacer"), pill]),
    el(".row", {}, el("p.reason.wrap", { title: reason }, reason), long && [el(".spacer"), pill]),
    card.votes && el("p.hint.votes.wrap", {}, votesInWords(card.votes)),
  );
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
    el("b.wrap", {}, other.text),
    tick,
    note && el("span.note.clip", {}, note),
  );
  return button(".other", attributes, pictures.show(other, SIZES.thumbnail, { patient: true }), caption);
}

/** How near is near enough to accept or keep. On a scale of codes that mostly goes without saying. */
function nearEnough({ coded, words, bars, tolerance, toleranceText }) {
  const worthSaying = !words.length && (!coded || tolerance > bars[1] - bars[0]);
  return worthSaying && `Less than ${toleranceText} off counts as right`;
}

export const ladderExamples = (card, blind) => (blind && card.blindLadder) || card.ladder;

export function ladder(card, handlers) {
  const examples = ladderExamples(card, card.blind);
  if (!examples.length) return null;
  const rungs = [...new Set(examples.map(({ rung }) => rung))];
  const placed = examples.map((example) => {
    const role = card.blind && example.role !== "given" ? "" : example.role;
    const note = !example.spare && !card.scale.words.length && roleName(card, role);
    const node = thumbnail({ ...example, role }, note, handlers);
    node.style.gridArea = `${example.spare ? 2 : 1} / ${rungs.indexOf(example.rung) + 1}`;
    return node;
  });
  const hint = el("span.hint", {}, (!card.rating && nearEnough(card.scale)) || "Point at one to compare");
  const heading = el(".row", {}, el("h3", {}, "Trusted look-alikes"), el(".spacer"), hint);
  return el(
    "section.ladder",
    { "data-words": card.scale.words.length > 0 },
    heading,
    el(".rungs", {}, placed),
  );
}

export function relatives(card, handlers) {
  if (!card.relatives.length) return null;
  const kinds = [...new Set(card.relatives.map(({ role }) => (role === "copy" ? "copies" : "group")))];
  const more = card.moreRelatives > 0 && ` (${whole(card.moreRelatives)} more)`;
  const shown = card.relatives.map((other) => thumbnail(other, kinds.length > 1 && other.role, handlers));
  return el("section.relatives", {}, el("h3", {}, `Its ${kinds.join(" and ")}`, more), el(".row", {}, shown));
}
