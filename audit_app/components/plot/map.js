// The map: a lasso, centroids and points that choose images, and pictures on hover and when zoomed in.
import { showFigure } from "./plot.js";
import { MapOverlay } from "./map_overlay.js";
import { MapPoints } from "./map_points.js";

const CONFIG = {
  displayModeBar: true,
  modeBarButtons: [["lasso2d", "pan2d"], ["zoomIn2d", "zoomOut2d", "resetScale2d"]],
  scrollZoom: true,
  doubleClick: "reset",
};

export default function (component) {
  const plot = showFigure(component, { config: CONFIG, adapt, setUp });
  plot.lasso = component.data.choice.lasso;
  plot.chosen = component.data.choice.images && new Set(component.data.choice.images);
  plot.drawing.then(() => plot.overlay?.refresh());
}

function adapt(figure, plot) {
  const [from, to] = figure.layout.xaxis.range;
  Object.assign(plot, { points: new MapPoints(figure), wholeWidth: to - from });
  Object.assign(figure.layout, { dragmode: "lasso", hovermode: false, uirevision: "map" });
}

function setUp(plot, Plotly) {
  const overlay = (plot.overlay = new MapOverlay(plot));
  const choose = (choice) => {
    Object.assign(plot, { lasso: choice.lasso, chosen: undefined });
    overlay.paintSoon();
    plot.component.setTriggerValue("choice", { ...choice, version: plot.component.data.version });
  };
  const onPoints = (event) => event.target.closest?.(".nsewdrag") && plot.contains(event.target);

  plot.on("plotly_selected", (event) => {
    if (!event?.lassoPoints) return;
    const shown = plot.points.layers.map((layer) => plot.points.shown(plot).includes(layer));
    choose({ lasso: { x: event.lassoPoints.x, y: event.lassoPoints.y }, shown });
    setTimeout(() => Plotly.relayout(plot, { selections: [] })); // The overlay keeps the outline.
  });
  plot.on("plotly_clickannotation", ({ index }) => choose({ centroid: index }));
  plot.on("plotly_relayouting", (ranges) => overlay.follow(ranges));
  plot.on("plotly_afterplot", () => overlay.refresh());
  plot.addEventListener("click", (event) => {
    const point = onPoints(event) && overlay.pointAt(event);
    if (point) choose({ image: point.id });
  });
  // The link runs both ways: pointing at an image in the gallery beside the map shows its place.
  document.addEventListener("pointermove", function follow(event) {
    if (!plot.isConnected) return document.removeEventListener("pointermove", follow);
    if (onPoints(event) && !event.buttons) return overlay.point(overlay.pointAt(event));
    const tile = event.composedPath().find((node) => node.dataset?.auditId);
    overlay.point(tile && plot.points.byId.get(Number(tile.dataset.auditId)), false);
  });
}
