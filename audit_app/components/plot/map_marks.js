// What is shown of one image on the map: a ring, its card, and its line from given to suggested centroid.
import { el, percent } from "../dom.js";

const CARD = { width: 172, picture: 164, words: 56, gap: 16 };

export const position = ({ left, top }) => `left:${left}px;top:${top}px`;

export function marksOf(point, plot, view, withCard) {
  const { labels, anchors } = plot.layout.meta;
  const at = view.place(point.x, point.y);
  const [given, suggested] = [point.given, point.suggested].map((label) => view.place(...anchors[label]));
  const moves = point.given !== point.suggested;
  return [
    moves && line(".map-line", given, suggested),
    line(".map-tie", at, suggested),
    el(".map-end.given", { style: position(given) }, `Given ${labels[point.given]}`),
    moves && el(".map-end.suggested", { style: position(suggested) }, `Suggested ${labels[point.suggested]}`),
    el(".map-ring", { style: position(at) }),
    withCard && card(point, plot, at, [given, suggested]),
  ];
}

function card(point, plot, at, ends) {
  const { api } = plot.component.data;
  const { labels } = plot.layout.meta;
  const height = CARD.words + (api ? CARD.picture : 0);
  const style = `${position(clearPlace(plot, height, at, ends))};width:${CARD.width}px`;
  const suggestion = point.given === point.suggested ? [] : [" → ", el("b.suggested", {}, labels[point.suggested])];
  return el(
    ".map-card",
    { style, "data-hovered-audit-id": point.id },
    api && el("img", { src: `${api}/image/${point.id}?size=256`, alt: `Image ${point.id}` }),
    el("div", {}, el("b.given", {}, labels[point.given]), suggestion),
    el("small", {}, `${percent(point.pWrong)} likely wrong`),
  );
}

/** A place for the card, beside the point if possible, that hides the least of the point and its line. */
function clearPlace(plot, height, at, [from, to]) {
  const { width, gap } = CARD;
  const within = (most) => (value) => Math.max(0, Math.min(value, most));
  const lefts = [at.left + gap, at.left - gap - width, 0, Infinity].map(within(plot.clientWidth - width));
  const tops = [at.top + gap, at.top - gap - height, 0, Infinity].map(within(plot.clientHeight - height));
  const along = Array.from({ length: 11 }, (_, i) => ({
    left: from.left + ((to.left - from.left) * i) / 10,
    top: from.top + ((to.top - from.top) * i) / 10,
  }));
  const cost = ({ left, top }) => {
    const [middle, level] = [left + width / 2, top + height / 2];
    const hides = (spot, margin) =>
      Math.abs(spot.left - middle) < width / 2 + margin && Math.abs(spot.top - level) < height / 2 + margin;
    const hidden = along.filter((spot) => hides(spot, 0)).length + hides(from, 35) + hides(to, 35);
    return 1000 * (hidden + 99 * hides(at, 10)) + Math.hypot(at.left - middle, at.top - level);
  };
  const places = lefts.flatMap((left) => tops.map((top) => ({ left, top })));
  return places.reduce((best, place) => (cost(place) < cost(best) ? place : best));
}

function line(classes, from, to) {
  const [across, down] = [to.left - from.left, to.top - from.top];
  const style = `${position(from)};width:${Math.hypot(across, down)}px;rotate:${Math.atan2(down, across)}rad`;
  return el(classes, { style });
}
