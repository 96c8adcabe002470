// What is drawn over the map: pictures in place of points, the hovered image, and an outlier's line.
import { el, fill, percent } from "../dom.js";

const PICTURE_PIXELS = 46;
const PICTURE_CELL = 54;
const FEW_ENOUGH_FOR_PICTURES = 150;
const CARD = { width: 172, height: 224, gap: 16 };

export class MapOverlay {
  constructor(plot) {
    this.plot = plot;
    this.pictures = el(".map-pictures");
    this.marks = el(".map-marks");
    plot.append(el(".map-overlay", {}, this.pictures, this.marks));
    // The link runs both ways: pointing at an image in the gallery beside the map shows its place.
    const follow = (event) => {
      if (!plot.isConnected) return document.removeEventListener("pointermove", follow);
      if (plot.contains(event.target)) return;
      const tile = event.composedPath().find((node) => node.dataset?.auditId);
      this.point(tile ? Number(tile.dataset.auditId) : null, { card: false });
    };
    document.addEventListener("pointermove", follow);
  }

  hide() {
    fill(this.pictures);
    fill(this.marks);
  }

  refresh() {
    if (this.figure !== this.plot.figure) {
      this.figure = this.plot.figure;
      this.points = readPoints(this.figure);
    }
    this.drawPictures();
    this.drawMarks();
  }

  /** Single out one image, or none. */
  point(id, { card = true } = {}) {
    if (id === (this.pointed?.id ?? null)) return;
    this.pointed = id === null ? null : { id, card };
    this.drawMarks();
  }

  /** Data coordinates as pixels in the plot, and whether they are in view. */
  projection() {
    const frame = this.plot.querySelector(".nsewdrag").getBBox();
    const [[x0, x1], [y0, y1]] = [this.plot.layout.xaxis.range, this.plot.layout.yaxis.range];
    return (x, y) => {
      const [across, up] = [(x - x0) / (x1 - x0), (y - y0) / (y1 - y0)];
      const seen = across >= 0 && across <= 1 && up >= 0 && up <= 1;
      return { left: frame.x + across * frame.width, top: frame.y + (1 - up) * frame.height, seen };
    };
  }

  drawPictures() {
    const { api, pictures } = this.plot.component.data;
    if (!api) return;
    const place = this.projection();
    const cells = new Map();
    let inView = 0;
    for (const point of this.points.values()) {
      const at = place(point.x, point.y);
      if (!at.seen) continue;
      inView += 1;
      const [column, row] = [at.left / PICTURE_CELL, at.top / PICTURE_CELL];
      const offCentre = Math.hypot((column % 1) - 0.5, (row % 1) - 0.5);
      const cell = `${Math.floor(column)},${Math.floor(row)}`;
      if (!(cells.get(cell)?.offCentre <= offCentre)) cells.set(cell, { point, at, offCentre });
    }
    const zoomedIn = inView <= FEW_ENOUGH_FOR_PICTURES && inView < this.points.size / 2;
    const shown = pictures || zoomedIn ? [...cells.values()] : [];
    fill(this.pictures, shown.map(({ point, at }) =>
      el(point.suspect ? "img.suspect" : "img", {
        src: `${api}/image/${point.id}?size=128`,
        alt: "",
        style: `${position(at)};width:${PICTURE_PIXELS}px;height:${PICTURE_PIXELS}px`,
      }),
    ));
  }

  drawMarks() {
    const { id, card } = this.pointed ?? { id: this.plot.component.data.pinned };
    const point = this.points?.get(id);
    if (!point) return fill(this.marks);
    const { labels, anchors } = this.figure.layout.meta;
    const place = this.projection();
    const at = place(point.x, point.y);
    const [given, suggested] = [point.given, point.suggested].map((label) => place(...anchors[label]));
    const moves = point.given !== point.suggested;
    fill(
      this.marks,
      moves && line(".map-line", given, suggested),
      line(".map-tie", at, moves ? suggested : given),
      el(".map-end.given", { style: position(given) }, `Given ${labels[point.given]}`),
      moves && el(".map-end.suggested", { style: position(suggested) }, `Suggested ${labels[point.suggested]}`),
      el(".map-ring", { style: position(at) }),
      card && this.card(point, at, given),
    );
  }

  card(point, at, given) {
    const { api } = this.plot.component.data;
    const { labels } = this.figure.layout.meta;
    // On the side away from the line, where there is room.
    const [before, after] = [at.left - CARD.gap - CARD.width, at.left + CARD.gap];
    const goesBefore = after + CARD.width > this.plot.clientWidth || (given.left > at.left && before >= 0);
    const top = Math.max(0, Math.min(at.top - CARD.height / 2, this.plot.clientHeight - CARD.height));
    const style = `${position({ left: goesBefore ? before : after, top })};width:${CARD.width}px`;
    const suggestion = [" → ", el("b.suggested", {}, labels[point.suggested])];
    return el(
      ".map-card",
      { style, "data-hovered-audit-id": point.id },
      api && el("img", { src: `${api}/image/${point.id}?size=256`, alt: `Image ${point.id}` }),
      el("div", {}, el("b.given", {}, labels[point.given]), point.given !== point.suggested && suggestion),
      el("small", {}, `${percent(point.pWrong)} likely wrong`),
    );
  }
}

const position = ({ left, top }) => `left:${left}px;top:${top}px`;

function line(classes, from, to) {
  const [across, down] = [to.left - from.left, to.top - from.top];
  const style = `${position(from)};width:${Math.hypot(across, down)}px;rotate:${Math.atan2(down, across)}rad`;
  return el(classes, { style });
}

/** The drawn images by audit id; `embedding_map` describes the figure. */
function readPoints(figure) {
  const points = new Map();
  figure.data.slice(0, 2).forEach((trace, suspect) => {
    const [x, y, facts] = [trace.x, trace.y, trace.customdata].map(floats);
    for (let i = 0; i < x.length; i++) {
      const [id, given, suggested, pWrong] = facts.subarray(4 * i, 4 * i + 4);
      points.set(id, { id, x: x[i], y: y[i], given, suggested, pWrong, suspect });
    }
  });
  return points;
}

function floats(packed) {
  const text = atob(packed?.bdata ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}
