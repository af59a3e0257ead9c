// Any one figure. A click on a point reports its `customdata`, and a brush those of all the points in it.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".fs-chart");
  const node = root.firstElementChild;
  root.setAttribute("aria-label", data.description);
  return keepDrawn(root, async () => {
    await draw(node, data.figure, { height: data.height, uirevision: data.revision });
    node.removeAllListeners?.("plotly_click");
    if (data.clickable) node.on?.("plotly_click", (event) => setTriggerValue("clicked", event.points[0].customdata));
    node.removeAllListeners?.("plotly_selected");
    if (data.brushable) node.on?.("plotly_selected", (event) => (event?.lassoPoints || event?.range) && setTriggerValue("brushed", event.points.map((point) => point.customdata)));
  });
}
