// The two stacked charts and the line across them. Everything moves here; frame.js tells Python of k.

const KEY_PAUSE_MS = 250, NEAR_PIXELS = 9;

function interpolate(x, xs, ys, scale = (value) => value) {
  const after = xs.findIndex((value) => value >= x);
  if (after <= 0) return ys.at(after);
  const along = (scale(x) - scale(xs[after - 1])) / (scale(xs[after]) - scale(xs[after - 1]));
  return ys[after - 1] + along * (ys[after] - ys[after - 1]);
}

// Parts of a sentence, each with what its term means.
function readout({ shares, ranks, score, chance, curve, allScore, count }, k) {
  if (!k) return [["No feature is kept: none stands out from the shuffled decoys. Raise the rate under Options, or set k yourself."]];
  const parts = [], shown = curve?.percent === false ? (value) => value.toFixed(3) : percent;
  if (curve && k <= curve.ks.at(-1)) {
    const [value, error] = [curve.scores, curve.errors].map((ys) => interpolate(k, curve.ks, ys, Math.log));
    const about = curve.ks.includes(k) ? "" : "about ";
    parts.push([`Validation ${curve.measure} ${about}${shown(value)} ± ${shown(error).replace("%", "")}`, `It is ${curve.meaning}, ± one standard error.`]);
  } else parts.push([`${percent(k / count)} of the features`]);
  if (curve && allScore !== null) parts.push([`all features ${shown(allScore)}`]);
  if (shares) parts.push([`${percent(interpolate(k, ranks, shares))} of total ${score.name}`, score.meaning]);
  if (chance) {
    const number = interpolate(k, ranks, chance), meaning = "The mean number of shuffled decoys that outrank the last kept feature.";
    const some = number < 0.5 ? "fewer than 1" : `about ${Math.round(number).toLocaleString("en")}`;
    parts.push([k > 1 ? `${some} of these ${k.toLocaleString("en")} could be chance` : `this one ${number < 0.5 ? "beats most decoys" : "could be chance"}`, meaning]);
  }
  return parts;
}

class Cutoff {
  constructor(root) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, {
      plots: find(".fs-plots"), scores: find(".fs-scores"), curve: find(".fs-curve"), handle: find(".fs-handle"),
      dropped: find(".fs-dropped"), total: find(".fs-total"), readout: find(".fs-readout"),
      typed: find("[type=number]"), slider: find("[type=range]"), log: find(".fs-log"), zoom: find(".fs-zoom"),
      save: find(".fs-save"), tip: find(".fs-tip"), beside: new Beside(root, (action, value) => this.request({ action, value })),
    });
    this.listen();
  }

  listen() {
    const { plots, handle, typed, slider } = this;
    const follow = (event) => this.move(this.pointed(event));
    // A number that is still being typed stays as it is, though the line goes to the end of a block.
    const enter = (typing) => {
      if (!Number.isNaN(typed.valueAsNumber)) this.move(typed.valueAsNumber, typing);
      this.show(typing);
      this.commit();
    };
    plots.onpointerdown = (event) => {
      if (!this.axis || event.button || event.target.closest(".legend")) return;
      event.preventDefault();
      plots.setPointerCapture(event.pointerId);
      handle.focus({ preventScroll: true });
      const name = this.hover(event);
      this.pressed = name && { name, x: event.clientX };
      this.dragging = this.tip.hidden = true;
      if (!name && !handle.contains(event.target)) follow(event);
    };
    plots.onpointermove = (event) => {
      if (!this.dragging) return void this.hover(event);
      if (this.pressed && Math.abs(event.clientX - this.pressed.x) < 4) return;
      this.pressed = null;
      follow(event);
    };
    plots.onpointerleave = () => (this.tip.hidden = true);
    plots.onpointerup = plots.onpointercancel = (event) => {
      if (this.pressed && event.type === "pointerup") this.request({ action: "open", value: this.pressed.name });
      this.pressed = null;
      if (this.dragging) this.commit();
    };
    this.save.onclick = () => this.request({ action: "save", value: this.k });
    slider.oninput = () => {
      this.dragging = true;
      const { least, count } = this.data, along = slider.value / slider.max;
      this.move(this.log.checked ? least * (count / least) ** along : least + along * (count - least));
    };
    slider.onchange = () => this.commit();
    // Each keystroke counts, since Back leaves the page without ending the entry.
    typed.oninput = () => Number.isInteger(typed.valueAsNumber) && typed.valueAsNumber >= this.data.least && enter(Boolean(this.data.stops));
    typed.onchange = () => enter(false);
    handle.onkeydown = slider.onkeydown = (event) => {
      const target = { Home: 1, End: Infinity }[event.key] ?? this.k + KEY_STEPS[event.key] * (event.shiftKey ? 10 : 1);
      if (Number.isNaN(target)) return;
      event.preventDefault();
      const { stops } = this.data, way = Math.sign(target - this.k);
      this.move((way > 0 ? stops?.find((stop) => stop >= target) : stops?.findLast((stop) => stop <= target)) ?? target);
      clearTimeout(this.pause);
      this.pause = setTimeout(() => this.commit(), KEY_PAUSE_MS);
    };
    this.log.onchange = this.zoom.onchange = () => this.redraw();
  }

  pointed(event) {
    return this.axis.p2d(event.clientX - this.plots.getBoundingClientRect().left - this.axis._offset);
  }

  get details() { return window.fsdashDetails?.order === this.data.order ? window.fsdashDetails : null; }

  // Names the feature at the pointer's rank. Returns that name if the pointer is on the curve, where a click opens it.
  hover(event) {
    const { tip, axis, scores } = this, rank = axis && Math.round(this.pointed(event)), name = this.details?.names[rank - 1];
    if ((tip.hidden = !name || !scores.contains(event.target))) return null;
    const { yaxis } = scores._fullLayout, [{ x, y }] = scores.data, box = this.plots.getBoundingClientRect();
    const left = axis._offset + axis.d2p(rank), top = yaxis._offset + yaxis.d2p(interpolate(rank, x, y));
    const near = Math.abs(event.clientY - box.top - top) < NEAR_PIXELS;
    tip.replaceChildren(element("span", {}, `${rank.toLocaleString("en")}. ${name}`, element("small", {}, near ? "Click to open it" : "Click to cut here")));
    tip.classList.toggle("fs-leftwards", left > box.width / 2);
    Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
    return near ? name : null;
  }

  receive(data) {
    if (data.count !== this.data?.count) this.log.checked = data.log;
    this.data = data;
    // Once Python has answered the latest move, its k is the one in force, whatever became of that move.
    if (this.sent?.move <= data.answered) this.sent = null;
    if (!this.sent && !this.dragging && !this.pause) this.k = data.k;
    this.handle.dataset.saved = data.k;
    this.total.textContent = `of ${data.count.toLocaleString("en")} ${data.unranked ? "usable " : ""}feature${data.count === 1 ? "" : "s"}`;
    this.total.title = data.unranked ? `${data.unranked.toLocaleString("en")} more: banned, mostly missing, or constant in the training rows` : "";
    this.save.textContent = data.saved ? `Save (${data.saved})` : "Save";
    Object.assign(this.typed, { min: data.least, max: data.count });
  }

  commit() {
    this.dragging = this.pause = false;
    if (this.k !== (this.sent ?? this.data).k) this.sent = window.fsdashSaveCutoff(this.data.study, this.k);
  }

  async redraw() {
    const { figures, axes } = this.data, zoom = this.zoom.checked && this.data.zoom;
    const narrow = this.plots.clientWidth < 560, height = Math.min(Math.max(innerHeight - 250, 400), narrow ? 470 : 680);
    this.plots.parentElement.style.setProperty("--height", `${height}px`);
    const drawing = JSON.stringify([figures, this.log.checked, zoom, height, this.plots.clientWidth, getComputedStyle(this.plots).color]);
    if (drawing !== this.drawn || !this.axis) {
      this.drawn = drawing;
      const xaxis = { ...figures[0].layout.xaxis, tickvals: undefined, dtick: undefined, ...axes[Number(this.log.checked)] };
      const fixed = { fixedrange: true, automargin: false };
      const panel = (node, figure, share, x, y, margin, more) => draw(node, figure, {
        height: height * share, margin: { l: 62, r: 12, autoexpand: false, ...margin }, dragmode: false, ...more,
        xaxis: { ...structuredClone(xaxis), ...fixed, ...x }, yaxis: { ...structuredClone(figure.layout.yaxis), ...fixed, ...y },
      }, { displayModeBar: false });
      // Placed in the chart's frame, a legend of two lines would be cut off and scroll.
      const legend = { ...figures[1].layout.legend, xref: "container", yref: "container", yanchor: "top", maxheight: 70, font: { size: 12 } };
      await Promise.all([
        panel(this.scores, figures[0], 0.4, { title: null, showticklabels: false }, {}, { t: 10, b: 4 }, { hovermode: false }),
        panel(this.curve, figures[1], 0.6, {}, zoom ? { range: [...zoom], autorange: false } : {}, { t: narrow ? 52 : 30, b: 46 }, { legend }),
      ]);
    }
    this.refresh();
  }

  refresh() {
    this.show(document.activeElement === this.typed && this.typed.value !== String(this.shown ?? ""));
  }

  // Plotly offers no public way from pixels to data.
  get axis() { return this.scores._fullLayout?.xaxis; }

  move(value, typing = false) {
    const { least, count, stops } = this.data, k = Math.min(Math.max(Math.round(value), least), count);
    const isFree = !stops || (k === least && this.data.pinned.length + this.data.always.length);
    this.k = isFree ? k : stops.reduce((best, stop) => (Math.abs(stop - k) < Math.abs(best - k) ? stop : best));
    this.show(typing);
  }

  // k is null until it is chosen, and 0 where a rule keeps nothing.
  show(typing = false) {
    const { least, count } = this.data, { axis, k } = this;
    const left = axis ? axis._offset + (k ? axis.d2p(k) : 0) : 0;
    this.handle.style.left = `${left}px`;
    Object.assign(this.dropped.style, { height: k === null || !axis ? 0 : `${this.scores._fullLayout.height - 12}px`, left: `${left}px` });
    Object.assign(this.handle, { ariaValueNow: k, ariaValueMin: Math.min(least, k ?? least), ariaValueMax: count });
    this.handle.firstElementChild.textContent = `◂ ${k?.toLocaleString("en") ?? "?"} ▸`;
    if (!typing) this.typed.value = (this.shown = k) ?? "";
    const along = this.log.checked ? Math.log(k / least) / Math.log(count / least) : (k - least) / (count - least);
    this.slider.value = (k && this.slider.max * along) || 0;
    this.save.disabled = !k;
    const parts = k === null ? [["No k is chosen yet. Drag the line or type a number, or wait for the rule's suggestion."]] : readout(this.data, k);
    this.readout.replaceChildren(...parts.map(([words, title]) => element("span", title ? { title } : {}, words)));
    this.beside.show(this.data, this.details, k ?? 0);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".fs-cutoff");
  root.cutoff ??= new Cutoff(root);
  root.cutoff.request = (request) => setTriggerValue("request", request);
  root.cutoff.receive(data);
  return keepDrawn(root, () => root.cutoff.redraw());
}
