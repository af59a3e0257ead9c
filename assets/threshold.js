// A line on the threshold's axis and a point on the ROC curve, which move together. Python hears of it on release.

const MARGIN = { l: 62, r: 18, t: 52, b: 46, autoexpand: false };

function nearest(points, distance) {
  const least = Math.min(...points.map(distance));
  const tied = points.filter((point) => distance(point) === least);
  return tied[tied.length >> 1];
}

class Threshold {
  constructor(root) {
    Object.assign(this, { root, sent: 0, handle: root.querySelector(".fs-handle"), dot: root.querySelector(".fs-point") });
    this.panes = [...root.querySelectorAll(".fs-plots")];
    const distances = [
      (x) => (point) => Math.abs(point.threshold - x),
      (x, y) => (point) => Math.hypot(1 - point.specificity[0] - x, point.sensitivity[0] - y),
    ];
    this.panes.forEach((pane, place) => {
      const follow = (event) => {
        const box = pane.getBoundingClientRect(), { xaxis, yaxis } = this.axes(place);
        const x = xaxis.p2d(event.clientX - box.left - xaxis._offset), y = yaxis.p2d(event.clientY - box.top - yaxis._offset);
        this.show(nearest(this.data.points, distances[place](x, y)));
      };
      pane.onpointerdown = (event) => {
        if (!this.axes(place) || event.button || event.target.closest(".legend")) return;
        event.preventDefault();
        pane.setPointerCapture(event.pointerId);
        this.handle.focus({ preventScroll: true });
        this.from = this.point;
        if (!this.handle.contains(event.target) && event.target !== this.dot) follow(event);
      };
      pane.onpointermove = (event) => this.from && pane.hasPointerCapture(event.pointerId) && follow(event);
      pane.onpointerup = pane.onpointercancel = () => this.commit();
    });
    this.handle.onkeydown = (event) => {
      const step = KEY_STEPS[event.key] ?? { Home: -100, End: 100 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.from ??= this.point;
      const wanted = (Math.round(100 * this.point.threshold) + step) / 100;
      this.show(nearest(this.data.points, distances[0](wanted)));
    };
    this.handle.onkeyup = this.handle.onblur = () => this.commit();
  }

  receive(data, send) {
    Object.assign(this, { data, send });
    this.handle.dataset.saved = data.saved.threshold;
    // An answer to an earlier move must not undo a later one.
    if (!this.from && data.answered >= this.sent) this.point = data.saved;
  }

  commit() {
    const moved = this.from && this.from.threshold !== this.point.threshold;
    this.from = null;
    if (moved) this.send({ threshold: this.point.threshold, move: (this.sent = Date.now()) });
  }

  async redraw() {
    const height = Math.min(Math.max(innerHeight - 400, 290), 460);
    await Promise.all(this.panes.map((pane, place) => {
      const figure = this.data.figures[place], fixed = { fixedrange: true, automargin: false };
      const layout = {
        height, margin: { ...MARGIN }, dragmode: false, legend: { ...figure.layout.legend, yref: "container", yanchor: "top", itemclick: false },
        xaxis: { ...structuredClone(figure.layout.xaxis), ...fixed }, yaxis: { ...structuredClone(figure.layout.yaxis), ...fixed },
      };
      return draw(pane.firstElementChild, figure, layout, { displayModeBar: false });
    }));
    if (this.axes(0) && this.axes(1)) this.show(this.point);
  }

  // Plotly offers no public way from pixels to data.
  axes(place) { return this.panes[place].firstElementChild._fullLayout; }

  show(point) {
    const { threshold, sensitivity, specificity } = (this.point = point), { prevalence } = this.data;
    const pixels = (axis, value) => `${axis._offset + axis.d2p(value)}px`;
    Object.assign(this.handle.style, { top: `${MARGIN.t - 10}px`, bottom: `${MARGIN.b}px`, left: pixels(this.axes(0).xaxis, threshold) });
    Object.assign(this.dot.style, { left: pixels(this.axes(1).xaxis, 1 - specificity[0]), top: pixels(this.axes(1).yaxis, sensitivity[0]) });
    this.handle.ariaValueNow = threshold;
    this.handle.firstElementChild.textContent = `◂ ${Number(threshold.toPrecision(3))} ▸`;
    const found = prevalence * sensitivity[0], cleared = (1 - prevalence) * specificity[0];
    const called = found + (1 - prevalence) * (1 - specificity[0]), at = `at ${Number((100 * prevalence).toPrecision(3))}% prevalence`;
    const figures = [
      ...[sensitivity, specificity].map(([value, low, high]) => [value, `(${percent(low, 0)} to ${percent(high, 0)})`]),
      [found / called, at],
      [cleared / (cleared + prevalence * (1 - sensitivity[0])), at],
    ];
    this.root.querySelectorAll("dd").forEach((cell, place) => {
      cell.firstElementChild.textContent = percent(figures[place][0]);
      cell.lastElementChild.textContent = figures[place][1];
    });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".fs-threshold");
  root.threshold ??= new Threshold(root);
  root.threshold.receive(data, (move) => setTriggerValue("moved", move));
  return keepDrawn(root, () => root.threshold.redraw());
}
