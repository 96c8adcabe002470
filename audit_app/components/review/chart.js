// The probability over the scale, with the given, suggested and picked labels marked. A click picks a value.
import { counted, el, fill, isRepeatedClick, percent } from "../dom.js";
import { roleName } from "./evidence.js";

// On a fine scale, "exactly right" is one bar that would flatten the rest.
const TALLEST_SPIKE = 5;
const MARKS_COLLIDE = 0.18;

const edgeLean = (position) => (position < 0.07 ? "after" : position > 0.93 ? "before" : "");

/** The marks of the given and the offered label, which lean apart where they would collide. */
function marks(card, scale, showsModel) {
  const roles = showsModel && card.changes ? ["given", "suggested"] : ["given"];
  const positions = roles.map((role) => scale.position(card[role].value));
  const collide = Math.abs(positions[0] - positions[1]) < MARKS_COLLIDE;
  // On a fine scale the given label's own bar hides behind its line, so its chance is written out.
  const share = showsModel && !scale.coded && card.pWrong < 0.95 && ` ${percent(1 - card.pWrong)}`;
  const note = scale.contains(card.given.value) ? share : ", off the scale";
  return roles.map((role, index) => {
    const position = positions[index];
    const side = position === Math.min(...positions) ? "before" : "after";
    const lean = edgeLean(position) || (collide && side);
    return el(
      `.mark.${role}`,
      { style: `left: ${100 * position}%`, "data-lean": lean },
      el("span", {}, roleName(card, role), role === "given" && note),
    );
  });
}

export function chart(card, scale, { onPick, onSet }) {
  const showsModel = !card.blind && !card.unusual;
  const at = (value) => `left: ${100 * scale.position(value)}%`;
  const valueUnder = ({ clientX }) => {
    const { left, width } = node.getBoundingClientRect();
    return scale.valueAt((clientX - left) / width);
  };
  const tick = ({ value, text }) =>
    el(
      "span.tick.wrap",
      { style: `${at(value)}; width: ${100 / scale.ticks.length}%`, title: text },
      scale.numbered && el("kbd", {}, scale.typed(value)),
      text,
    );
  const cursor = el(".mark.picked", { hidden: true });
  const node = el(
    `.chart${scale.coded ? ".coded" : ""}`,
    {
      role: "img",
      "data-bare": !showsModel,
      "aria-label": showsModel ? `The chance of each label being the true one: ${card.reason}` : "The scale",
      onclick: (event) => isRepeatedClick(event) || onPick(valueUnder(event)),
      ondblclick: onSet,
      onpointermove: (event) =>
        (node.title = `Click to pick ${scale.format(valueUnder(event))}, double-click to set it`),
    },
    el(".plot", {}, showsModel && bars(card, scale), !card.rating && marks(card, scale, showsModel), cursor),
    card.votes?.tally.length > 0 && voteDots(card.votes.tally, at),
    el(".ticks", {}, scale.ticks.map(tick)),
  );
  return {
    node,
    showPick(value) {
      cursor.hidden = value === null;
      if (value === null) return;
      cursor.style.cssText = at(value);
      cursor.dataset.lean = edgeLean(scale.position(value));
      if (card.rating && !scale.words.length) fill(cursor, el("span", {}, scale.format(value)));
    },
  };
}

/** A dot under each value that was voted for. Its area is its share of the votes. */
function voteDots(tally, at) {
  const most = Math.max(...tally.map(({ count }) => count));
  const dot = ({ value, text, count }) =>
    el("span", {
      style: `${at(value)}; --size: ${Math.sqrt(count / most)}`,
      title: `${counted(count, "vote")} for ${text}`,
    });
  return el(".vote-dots", {}, tally.map(dot));
}

function bars(card, scale) {
  const [tallest, second] = [...card.bars].sort((a, b) => b - a);
  const top = scale.coded ? tallest : Math.max(second, tallest / TALLEST_SPIKE);
  return card.bars.map((probability, index) => {
    const agrees = !scale.differs(scale.bars[index], card.given.value);
    const style = `height: ${Math.min(100, (100 * probability) / top)}%`;
    const figure = scale.coded && probability >= 0.05 && el("span", {}, percent(probability));
    return el(`.bar.${agrees ? "given" : "suggested"}`, { style }, figure);
  });
}
