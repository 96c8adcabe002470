// Drawing a Plotly figure in a component. Streamlit's own chart reports neither hovering nor heat-map
// clicks, and sends every point inside a lasso back to the server.
import { el } from "../dom.js";

export function loadPlotly() {
  window.plotlyLoading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      window.plotlyLoading = null;
      reject(new Error("The app's server is not answering. Reload the page once it runs again."));
    };
    document.head.append(el("script", { src: "/plotly.min.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return window.plotlyLoading;
}

/**
 * Draw `component.data.figure`, unless it is on screen already. `setUp(plot, Plotly)` runs once, after the
 * first drawing; `plot.component` is always the latest. `adapt(figure, plot)` may change a new figure.
 */
export function showFigure(component, { config, setUp, adapt = () => {} }) {
  const { parentElement, data } = component;
  const plot = parentElement.querySelector(".plot") ?? parentElement.appendChild(el(".plot"));
  plot.component = component;
  plot.style.height = data.height;
  plot.setAttribute("aria-label", data.description);
  plot.setAttribute("role", "group");
  askForTheme(plot);
  plot.drawing = (plot.drawing ?? Promise.resolve()).then(async () => {
    const Plotly = await loadPlotly();
    const text = plot.component.data.figure;
    if (text === plot.shown || !plot.isConnected) return;
    const first = plot.shown === undefined;
    const figure = JSON.parse(text);
    delete figure.layout.height;
    plot.shown = text;
    adapt(figure, plot);
    await Plotly.react(plot, figure.data, figure.layout, { displaylogo: false, showTips: false, ...config });
    if (first) {
      followSize(plot, Plotly);
      setUp(plot, Plotly);
    }
    plot.dataset.drawn = Number(plot.dataset.drawn ?? 0) + 1;
  }).catch((error) => plot.replaceChildren(el("p", {}, error.message)));
  return plot;
}

function followSize(plot, Plotly) {
  let size = `${plot.clientWidth}x${plot.clientHeight}`;
  const observer = new ResizeObserver(() => {
    if (!plot.isConnected) {
      observer.disconnect();
      Plotly.purge(plot);
    } else if (size !== (size = `${plot.clientWidth}x${plot.clientHeight}`)) Plotly.Plots.resize(plot);
  });
  observer.observe(plot);
}

/** Streamlit switches between light and dark without a rerun, which would leave the figure's colours behind. */
function askForTheme(plot) {
  const dark = getComputedStyle(plot).colorScheme === "dark";
  if (dark === plot.component.data.dark || plot.askedForDark === dark) return;
  plot.askedForDark = dark;
  plot.component.setTriggerValue("theme", true);
}
