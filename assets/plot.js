// What all components share. Plotly.react updates a chart in place: no blank frame, and the zoom is kept.

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
const NARROW_PIXELS = 480, TWO_LINES_PIXELS = 38;
const percent = (value, digits = 1) => (Number.isNaN(value) ? "–" : `${(100 * value).toFixed(digits)}%`);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function loadPlotly() {
  window.fsdashPlotly ??= new Promise((resolve, reject) => {
    const script = element("script", { src: "/fsdash/plotly.min.js" });
    script.onload = () => resolve(window.Plotly);
    script.onerror = reject;
    document.head.append(script);
  });
  return window.fsdashPlotly;
}

export async function draw(node, figure, layout, config = {}) {
  const Plotly = await loadPlotly();
  if (!node.isConnected) return;
  const style = getComputedStyle(node);
  const color = style.getPropertyValue("--st-text-color");
  const bgcolor = style.getPropertyValue("--st-secondary-background-color");
  const themed = {
    ...structuredClone(figure.layout),
    font: { family: style.getPropertyValue("--st-font"), size: 13, color },
    hoverlabel: { bgcolor, bordercolor: bgcolor, font: { color } },
    modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8A939E", activecolor: color },
    width: node.clientWidth || undefined,
    ...layout,
  };
  // On a phone, long names would leave no room for the plot beside them.
  const names = themed.yaxis.ticktext;
  if (names && node.clientWidth < NARROW_PIXELS && themed.height > 60 + TWO_LINES_PIXELS * names.length) {
    themed.yaxis.ticktext = names.map((name) => name.replace(/^(.{9,}?) (?=.{4})/, "$1<br>"));
  }
  // Plotly picks a cell's text colour as if the cell were opaque, which hides it on a dark page.
  const traces = figure.data.map((trace) => (trace.type === "heatmap" ? { ...trace, textfont: { color } } : trace));
  await Plotly.react(node, traces, themed, {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["resetScale2d", "toImage"]],
    toImageButtonOptions: { scale: 3 },
    ...config,
  });
}

// Calls `redraw` now and whenever the width changes. Returns the clean-up for unmounting.
export function keepDrawn(root, redraw) {
  root.redraw = redraw;
  root.observer ??= new ResizeObserver(() => {
    if (root.clientWidth && root.clientWidth !== root.drawnWidth) {
      root.drawnWidth = root.clientWidth;
      root.redraw();
    }
  });
  root.observer.observe(root);
  root.drawnWidth = root.clientWidth;
  redraw();
  return () => {
    root.observer.disconnect();
    root.querySelectorAll(".js-plotly-plot").forEach((node) => window.Plotly.purge(node));
  };
}
