// The map's points, painted on a plain canvas. Plotly's SVG is slow at thousands of points, and its WebGL
// takes seconds a frame on a machine without a graphics card.

const NOTHING = { x: [null], y: [null], customdata: null, mode: "markers" };
const FADED = 0.15;
const SHADES = 64;
const REACH_PIXELS = 12;
const SUSPECT_PULL_PIXELS = 4;
const TOO_SMALL_FOR_SHAPES = 4.5;

export class MapPoints {
  /** Take the points out of an `embedding_map` figure, leaving Plotly their legend and colour bar. */
  constructor(figure) {
    const { colorscale, cmin, cmax } = figure.layout.coloraxis;
    const shades = shadesOf(colorscale);
    this.layers = figure.data.slice(0, 2).map((trace, suspect) => {
      const [xs, ys, facts, values] = [trace.x, trace.y, trace.customdata, trace.marker.color].map(floats);
      const points = Array.from(xs, (x, i) => ({
        x,
        y: ys[i],
        id: facts[4 * i],
        given: facts[4 * i + 1],
        suggested: facts[4 * i + 2],
        pWrong: facts[4 * i + 3],
        shade: shades[Math.round((SHADES - 1) * Math.min(1, Math.max(0, (values[i] - cmin) / (cmax - cmin))))],
        suspect,
      }));
      const layer = { points, suspect, ...trace.marker };
      Object.assign(trace, NOTHING, { marker: { ...trace.marker, color: "gray" } });
      return layer;
    });
    figure.data.push({ ...NOTHING, marker: { color: [cmin], coloraxis: "coloraxis" }, showlegend: false });
    for (const trace of figure.data) trace.type = "scatter";
    this.byId = new Map();
    for (const { points } of this.layers) for (const point of points) this.byId.set(point.id, point);
  }

  /** The layers that the legend has not switched off. */
  shown(plot) {
    return this.layers.filter((_, index) => plot.data[index].visible !== "legendonly");
  }

  /** The point at a pixel, if any. In a crowd, a suspect wins. */
  nearest(plot, view, left, top) {
    let [best, least] = [null, REACH_PIXELS];
    for (const { points, suspect } of this.shown(plot)) {
      for (const point of points) {
        const [across, down] = [view.left(point.x) - left, view.top(point.y) - top];
        const distance = Math.sqrt(across * across + down * down) - suspect * SUSPECT_PULL_PIXELS;
        if (distance < least) [best, least] = [point, distance];
      }
    }
    return best;
  }

  /** Paint the points; `behind` (0 to 1) of the way back to where they were among the `earlier` points. */
  paint(plot, context, view, earlier, behind) {
    for (const { points, suspect, size, opacity, line } of this.shown(plot)) {
      const radius = Math.min(size * view.zoom ** 0.4, 14) / 2;
      Object.assign(context, { globalAlpha: opacity ?? 1, strokeStyle: line?.color, lineWidth: line?.width });
      for (const point of points) {
        const from = (behind && earlier.byId.get(point.id)) || point;
        const left = view.left(point.x + (from.x - point.x) * behind);
        const top = view.top(point.y + (from.y - point.y) * behind);
        if (!view.holds(left, top)) continue;
        context.fillStyle = point.shade;
        if (plot.chosen) context.globalAlpha = plot.chosen.has(point.id) ? 1 : FADED;
        if (2 * radius < TOO_SMALL_FOR_SHAPES) context.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
        else if (suspect) diamond(context, left, top, 1.25 * radius);
        else dot(context, left, top, radius);
      }
    }
    context.globalAlpha = 1;
  }
}

function dot(context, left, top, radius) {
  context.beginPath();
  context.arc(left, top, radius, 0, 2 * Math.PI);
  context.fill();
}

function diamond(context, left, top, reach) {
  context.beginPath();
  context.moveTo(left, top - reach);
  context.lineTo(left + reach, top);
  context.lineTo(left, top + reach);
  context.lineTo(left - reach, top);
  context.closePath();
  context.fill();
  context.stroke();
}

function shadesOf(colorscale) {
  const context = new OffscreenCanvas(SHADES, 1).getContext("2d", { willReadFrequently: true });
  context.fillStyle = context.createLinearGradient(0, 0, SHADES, 0);
  for (const [place, colour] of colorscale) context.fillStyle.addColorStop(place, colour);
  context.fillRect(0, 0, SHADES, 1);
  const { data } = context.getImageData(0, 0, SHADES, 1);
  return Array.from({ length: SHADES }, (_, i) => `rgb(${data.subarray(4 * i, 4 * i + 3).join()})`);
}

/** One of Plotly's packed float32 arrays. */
function floats(packed) {
  const text = atob(packed?.bdata ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}
