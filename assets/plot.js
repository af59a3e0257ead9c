// Draws figures with Plotly.react, which updates a chart in place: no blank frame, and the zoom is kept.

function loadPlotly() {
  window.fsdashPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "/fsdash/plotly.min.js" });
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
