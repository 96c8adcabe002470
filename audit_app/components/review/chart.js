// The probability over the scale, with the given, suggested and picked labels marked. A click picks a value.
import { el, percent } from "../dom.js";
import { roleName } from "./evidence.js";

// On a fine scale, "exactly right" is one bar that would flatten the rest.
const TALLEST_SPIKE = 5;
const MARKS_COLLIDE = 0.18;

export function chart(card, scale, { blind, onPick, onSet }) {
  const at = (value) => `left: ${100 * scale.position(value)}%`;
  const valueUnder = ({ clientX }) => {
    const { left, width } = node.getBoundingClientRect();
    return scale.valueAt((clientX - left) / width);
  };
  const marked = blind || !card.changes ? ["given"] : ["given", "suggested"];
  const [given, suggested] = ["given", "suggested"].map((role) => scale.position(card[role].value));
  const collide = marked.length > 1 && Math.abs(given - suggested) < MARKS_COLLIDE;
  // On a fine scale the given label's own bar hides behind its line, so its chance is written out.
  const share = !blind && !scale.coded && card.pWrong < 0.95 && ` ${percent(1 - card.pWrong)}`;
  const mark = (role) => {
    const position = scale.position(card[role].value);
    const side = position === Math.min(given, suggested) ? "before" : "after";
    const lean = position < 0.07 ? "after" : position > 0.93 ? "before" : collide && side;
    return el(
      `.mark.${role}`,
      { style: at(card[role].value), "data-lean": lean },
      el("span", {}, roleName(card, role), role === "given" && share),
    );
  };
  const tick = ({ value, text }) =>
    el(
      "span.tick.clip",
      { style: `${at(value)}; max-width: ${100 / scale.ticks.length}%`, title: text },
      scale.words.length > 0 && el("kbd", {}, scale.typed(value)),
      text,
    );
  const cursor = el(".mark.picked", { hidden: true });
  const node = el(
    `.chart${scale.coded ? ".coded" : ""}`,
    {
      role: "img",
      "aria-label": blind ? "The scale" : `The chance of each label being the true one: ${card.reason}`,
      onclick: (event) => onPick(valueUnder(event)),
      ondblclick: onSet,
      onpointermove: (event) =>
        (node.title = `Click to pick ${scale.format(valueUnder(event))}, double-click to set it`),
    },
    el(".plot", {}, blind ? null : bars(card, scale), marked.map(mark), cursor),
    el(".ticks", {}, scale.ticks.map(tick)),
  );
  return {
    node,
    showPick(value) {
      cursor.hidden = value === null;
      if (value !== null) cursor.style.cssText = at(value);
    },
  };
}

function bars(card, scale) {
  const [tallest, second] = [...card.bars].sort((a, b) => b - a);
  const top = scale.coded ? tallest : Math.max(second, tallest / TALLEST_SPIKE);
  return card.bars.map((probability, index) => {
    const agrees = Math.abs(scale.bars[index] - card.given.value) < scale.tolerance * (1 - 1e-9);
    const style = `height: ${Math.min(100, (100 * probability) / top)}%`;
    const figure = scale.coded && probability >= 0.05 && el("span", {}, percent(probability));
    return el(`.bar.${agrees ? "given" : "suggested"}`, { style }, figure);
  });
}
