// The two stacked charts and the line across them. Everything moves here; frame.js tells Python of k.

const KEY_PAUSE_MS = 250;
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
const percent = (value) => `${(100 * value).toFixed(1)}%`;

function interpolate(x, xs, ys, scale = (value) => value) {
  const after = xs.findIndex((value) => value >= x);
  if (after <= 0) return ys.at(after);
  const along = (scale(x) - scale(xs[after - 1])) / (scale(xs[after]) - scale(xs[after - 1]));
  return ys[after - 1] + along * (ys[after] - ys[after - 1]);
}

function readout({ shares, curve, allScore, count }, k) {
  const parts = [`${percent(k / count)} of the features`];
  if (shares) parts.push(`${percent(interpolate(k, shares.ranks, shares.values))} of total ${shares.name}`);
  const shown = curve?.percent === false ? (value) => value.toFixed(3) : percent;
  if (curve && k <= curve.ks.at(-1)) {
    const [score, error] = [curve.scores, curve.errors].map((ys) => interpolate(k, curve.ks, ys, Math.log));
    const about = curve.ks.includes(k) ? "" : "about ";
    parts.push(`validation ${curve.measure} ${about}${shown(score)} ± ${shown(error).replace("%", "")}`);
  }
  if (curve && allScore !== null) parts.push(`all features ${shown(allScore)}`);
  return parts.join("  ·  ");
}

class Cutoff {
  constructor(root) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, {
      plots: find(".fs-plots"), scores: find(".fs-scores"), curve: find(".fs-curve"), handle: find(".fs-handle"),
      dropped: find(".fs-dropped"), total: find(".fs-total"), readout: find(".fs-readout"),
      typed: find("[type=number]"), slider: find("[type=range]"), log: find("[type=checkbox]"),
    });
    this.listen();
  }

  listen() {
    const { plots, handle, typed, slider } = this;
    const follow = (event) => this.move(this.axis.p2d(event.clientX - plots.getBoundingClientRect().left - this.axis._offset));
    const enter = () => {
      if (!Number.isNaN(typed.valueAsNumber)) this.move(typed.valueAsNumber);
      this.show();
      this.commit();
    };
    plots.onpointerdown = (event) => {
      if (!this.axis || event.button || event.target.closest(".legend")) return;
      event.preventDefault();
      plots.setPointerCapture(event.pointerId);
      handle.focus({ preventScroll: true });
      this.dragging = true;
      if (!handle.contains(event.target)) follow(event);
    };
    plots.onpointermove = (event) => this.dragging && follow(event);
    plots.onpointerup = plots.onpointercancel = () => this.dragging && this.commit();
    slider.oninput = () => {
      this.dragging = true;
      const { least, count } = this.data, along = slider.value / slider.max;
      this.move(this.log.checked ? least * (count / least) ** along : least + along * (count - least));
    };
    slider.onchange = () => this.commit();
    // Each keystroke counts, since Back leaves the page without ending the entry.
    typed.oninput = () => Number.isInteger(typed.valueAsNumber) && typed.valueAsNumber >= this.data.least && enter();
    typed.onchange = enter;
    handle.onkeydown = slider.onkeydown = (event) => {
      const target = { Home: 1, End: Infinity }[event.key] ?? this.k + KEY_STEPS[event.key] * (event.shiftKey ? 10 : 1);
      if (Number.isNaN(target)) return;
      event.preventDefault();
      this.move(target);
      clearTimeout(this.pause);
      this.pause = setTimeout(() => this.commit(), KEY_PAUSE_MS);
    };
    this.log.onchange = () => this.redraw();
  }

  receive(data) {
    if (data.count !== this.data?.count) this.log.checked = data.log;
    this.data = data;
    // Once Python has answered the latest move, its k is the one in force, whatever became of that move.
    if (this.sent?.move <= data.answered) this.sent = null;
    if (!this.sent && !this.dragging && !this.pause) this.k = data.k;
    this.handle.dataset.saved = data.k;
    this.total.textContent = `of ${data.count.toLocaleString("en")} feature${data.count === 1 ? "" : "s"}`;
    Object.assign(this.typed, { min: data.least, max: data.count });
  }

  commit() {
    this.dragging = this.pause = false;
    if (this.k !== (this.sent ?? this.data).k) this.sent = window.fsdashSaveCutoff(this.data.study, this.k);
  }

  async redraw() {
    const { figures, axes } = this.data;
    const height = Math.min(Math.max(innerHeight - 290, 380), 680);
    const drawing = JSON.stringify([figures, this.log.checked, height, this.plots.clientWidth, getComputedStyle(this.plots).color]);
    if (drawing !== this.drawn) {
      this.drawn = drawing;
      const xaxis = { ...figures[0].layout.xaxis, tickvals: undefined, dtick: undefined, ...axes[Number(this.log.checked)] };
      const fixed = { fixedrange: true, automargin: false };
      const panel = (node, figure, share, x, margin) => draw(node, figure, {
        height: height * share, margin: { l: 66, r: 24, autoexpand: false, ...margin }, dragmode: false,
        xaxis: { ...structuredClone(xaxis), ...fixed, ...x }, yaxis: { ...structuredClone(figure.layout.yaxis), ...fixed },
      }, { displayModeBar: false });
      await Promise.all([
        panel(this.scores, figures[0], 0.42, { title: null, showticklabels: false }, { t: 10, b: 4 }),
        panel(this.curve, figures[1], 0.58, {}, { t: 30, b: 46 }),
      ]);
    }
    this.show(document.activeElement === this.typed && this.typed.value !== String(this.shown ?? ""));
  }

  show(typing = false) {
    this.k === null ? this.showUnchosen(typing) : this.move(this.k, typing);
  }

  showUnchosen(typing) {
    Object.assign(this.handle.style, { top: "8px", bottom: "46px", left: `${this.axis?._offset}px` });
    this.dropped.style.height = this.slider.value = 0;
    this.handle.ariaValueNow = this.shown = null;
    this.handle.firstElementChild.textContent = "◂ ? ▸";
    if (!typing) this.typed.value = "";
    this.readout.textContent = "No k is chosen yet. Drag the line or type a number. One is suggested once the curve is complete.";
  }

  // Plotly offers no public way from pixels to data.
  get axis() { return this.scores._fullLayout?.xaxis; }

  move(value, typing = false) {
    const { least, count } = this.data, { axis } = this;
    const k = (this.k = Math.min(Math.max(Math.round(value), least), count));
    const left = axis ? axis._offset + axis.d2p(k) : 0, vertical = { top: "8px", bottom: "46px" };
    Object.assign(this.handle.style, vertical, { left: `${left}px` });
    Object.assign(this.dropped.style, { top: "8px", height: `${this.scores.clientHeight - 12}px`, left: `${left}px`, right: "24px" });
    Object.assign(this.handle, { ariaValueNow: k, ariaValueMin: least, ariaValueMax: count });
    this.handle.firstElementChild.textContent = `◂ ${k.toLocaleString("en")} ▸`;
    if (!typing) this.typed.value = this.shown = k;
    const along = this.log.checked ? Math.log(k / least) / Math.log(count / least) : (k - least) / (count - least);
    this.slider.value = this.slider.max * (along || 0);
    this.readout.textContent = readout(this.data, k);
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".fs-cutoff");
  root.cutoff ??= new Cutoff(root);
  root.cutoff.receive(data);
  return keepDrawn(root, () => root.cutoff.redraw());
}
