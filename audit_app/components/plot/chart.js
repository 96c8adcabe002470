// A figure to read, whose bars or cells may be clicked.
import { showFigure } from "./plot.js";

export default function (component) {
  showFigure(component, {
    config: { displayModeBar: false, doubleClick: false },
    adapt: (figure) => (figure.layout.dragmode = false),
    setUp(plot) {
      if (!plot.component.data.clickable) return;
      plot.on("plotly_hover", () => plot.classList.add("pointing"));
      plot.on("plotly_unhover", () => plot.classList.remove("pointing"));
      plot.on("plotly_click", ({ points: [point] }) =>
        plot.component.setTriggerValue("click", [point.curveNumber, point.pointNumber].flat()),
      );
    },
  });
}
