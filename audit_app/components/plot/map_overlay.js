// The layers that go with Plotly's frame: the points and the lasso, pictures in their place, and marks.
import { el, fill } from "../dom.js";
import { marksOf, position } from "./map_marks.js";

const PICTURE_PIXELS = 44;
const PICTURE_CELL = 48;
const FEW_ENOUGH_FOR_PICTURES = 150;
const FEW_ENOUGH_TO_GLIDE = 10_000;
const GLIDE_MS = 450;

export class MapOverlay {
  constructor(plot) {
    this.plot = plot;
    this.canvas = el("canvas.map-overlay");
    this.pictures = el(".map-overlay.map-pictures");
    this.marks = el(".map-overlay.map-marks");
    plot.querySelector(".main-svg").before(this.canvas); // Under the line of centroids,
    plot.querySelector(".infolayer").closest("svg").before(this.pictures); // under the legend,
    plot.append(this.marks); // and over everything.
  }

  /** Draw everything for the plot as it stands. */
  refresh() {
    const { points, layout, component } = this.plot;
    const moved = this.version !== undefined && this.version !== component.data.version;
    if (this.points !== points) {
      const glides = moved && points.byId.size <= FEW_ENOUGH_TO_GLIDE;
      [this.earlier, this.since] = glides && !matchMedia("(prefers-reduced-motion)").matches ? [this.points, performance.now()] : [];
      [this.points, this.version] = [points, component.data.version];
    }
    this.view = viewOf(this.plot, layout.xaxis.range, layout.yaxis.range);
    this.paintSoon();
    this.drawPictures();
    this.drawMarks();
  }

  /** Follow a pan or a zoom that is under way. */
  follow(ranges) {
    const range = (axis) => [0, 1].map((end) => ranges[`${axis}.range[${end}]`] ?? this.plot.layout[axis].range[end]);
    this.view = viewOf(this.plot, range("xaxis"), range("yaxis"));
    this.paintSoon();
    fill(this.pictures);
    fill(this.marks);
  }

  /** Single out one image, or none. */
  point(point, withCard = true) {
    if (point === this.pointed?.point) return;
    this.pointed = point && { point, withCard };
    this.plot.classList.toggle("pointing", Boolean(point));
    this.drawMarks();
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.plot.getBoundingClientRect();
    const [across, down] = [clientX - left, clientY - top];
    const pictured = this.pictured?.find(({ at }) => Math.max(Math.abs(at.left - across), Math.abs(at.top - down)) < PICTURE_PIXELS / 2);
    return pictured?.point ?? this.points.nearest(this.plot, this.view, across, down) ?? undefined;
  }

  paintSoon() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.plot.isConnected) this.paint();
    });
  }

  paint() {
    const { canvas, plot, view } = this;
    [canvas.width, canvas.height] = [plot.clientWidth, plot.clientHeight].map((side) => side * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const left = this.earlier ? Math.max(0, 1 - (performance.now() - this.since) / GLIDE_MS) : 0;
    this.points.paint(plot, context, view, this.earlier, left * left * (3 - 2 * left));
    if (left) this.paintSoon();
    if (plot.lasso) this.paintLasso(context);
  }

  paintLasso(context) {
    const { x, y } = this.plot.lasso;
    const outline = new Path2D();
    x.forEach((_, i) => outline.lineTo(this.view.left(x[i]), this.view.top(y[i])));
    outline.closePath();
    const outside = new Path2D(outline);
    outside.rect(0, 0, this.canvas.width, this.canvas.height);
    Object.assign(context, { globalCompositeOperation: "destination-out", fillStyle: "rgb(0 0 0 / 70%)" });
    context.fill(outside, "evenodd");
    Object.assign(context, { globalCompositeOperation: "source-over", lineWidth: 1.5 });
    context.strokeStyle = getComputedStyle(this.plot).color;
    context.setLineDash([5, 4]);
    context.stroke(outline);
  }

  /** One picture a cell: as a mosaic when asked for, and in the points' own places when zoomed in on a few. */
  drawPictures() {
    const { api, pictures } = this.plot.component.data;
    const { view } = this;
    const cells = new Map();
    let inView = 0;
    for (const { points } of api && (pictures || view.zoom > 1.01) ? this.points.shown(this.plot) : []) {
      for (const point of points) {
        const at = view.place(point.x, point.y);
        if (!view.holds(at.left, at.top)) continue;
        inView += 1;
        const [left, top] = [at.left, at.top].map((place) => (Math.floor(place / PICTURE_CELL) + 0.5) * PICTURE_CELL);
        const [cell, off] = [10_000 * left + top, Math.hypot(at.left - left, at.top - top)];
        if (!(cells.get(cell)?.off <= off)) cells.set(cell, { point, at, middle: { left, top }, off });
      }
    }
    const few = view.zoom > 1.01 && inView <= FEW_ENOUGH_FOR_PICTURES;
    this.pictured = [...(pictures || few ? cells.values() : [])].map((cell) => ({ ...cell, at: few ? cell.at : cell.middle }));
    fill(this.pictures, this.pictured.map(({ point, at }) =>
      el(point.suspect ? "img.suspect" : "img", {
        src: `${api}/image/${point.id}?size=256`,
        alt: "",
        style: `${position(at)};width:${PICTURE_PIXELS}px;height:${PICTURE_PIXELS}px`,
      }),
    ));
  }

  drawMarks() {
    const point = this.points.byId.get(this.pointed?.point.id ?? this.plot.component.data.choice.image);
    fill(this.marks, point ? marksOf(point, this.plot, this.view, this.pointed?.withCard ?? false) : []);
  }
}

/** From places on the map to pixels in the plot. */
function viewOf(plot, [x0, x1], [y0, y1]) {
  const { x, y, width, height } = plot.querySelector(".nsewdrag").getBBox();
  const left = (value) => x + ((value - x0) / (x1 - x0)) * width;
  const top = (value) => y + ((y1 - value) / (y1 - y0)) * height;
  return {
    left,
    top,
    place: (across, up) => ({ left: left(across), top: top(up) }),
    holds: (across, down) => across >= x && across <= x + width && down >= y && down <= y + height,
    zoom: plot.wholeWidth / (x1 - x0),
  };
}
