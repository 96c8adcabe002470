// The map: a lasso and centroids that choose images, and pictures on hover and when zoomed in.
import { showFigure } from "./plot.js";
import { MapOverlay } from "./map_overlay.js";

export default function (component) {
  showFigure(component, {
    config: {
      displayModeBar: true,
      modeBarButtons: [["lasso2d", "pan2d"], ["zoomIn2d", "zoomOut2d", "resetScale2d"]],
      scrollZoom: true,
      doubleClick: "reset",
    },
    adapt(figure, plot) {
      const { lassoed } = plot.component.data;
      const selections = lassoed ? plot.layout?.selections : [];
      Object.assign(figure.layout, { dragmode: "lasso", uirevision: "map", selections });
      plot.figure = structuredClone(figure);
    },
    setUp(plot) {
      const choose = (choice) => plot.component.setTriggerValue("choice", choice);
      const overlay = (plot.overlay = new MapOverlay(plot));
      let lastLasso = null;
      plot.on("plotly_selected", (event) => {
        // Plotly repeats the event whenever it redraws a selection.
        const lasso = event?.lassoPoints && JSON.stringify(event.lassoPoints);
        if (lasso && lasso !== lastLasso) choose({ lasso: event.lassoPoints });
        lastLasso = lasso ?? lastLasso;
      });
      plot.on("plotly_clickannotation", ({ index }) => choose({ centroid: index }));
      plot.on("plotly_click", ({ points: [point] }) => choose({ image: point.customdata[0] }));
      plot.on("plotly_hover", ({ points: [point] }) => overlay.point(point.customdata[0]));
      plot.on("plotly_unhover", () => overlay.point(null));
      plot.on("plotly_relayouting", () => overlay.hide());
      plot.on("plotly_afterplot", () => overlay.refresh());
      overlay.refresh();
    },
  });
  const plot = component.parentElement.querySelector(".plot");
  plot.drawing.then(() => {
    if (!component.data.lassoed && plot.layout?.selections?.length) clearLasso(plot);
    plot.overlay?.refresh();
  });
}

function clearLasso(plot) {
  window.Plotly.update(plot, { selectedpoints: null }, { selections: [] });
}
