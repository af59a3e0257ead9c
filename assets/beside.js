// What follows the cutoff beside its charts: the nearest names, held-out rows, and the kept pixels or blocks.

const NAMES_EACH_SIDE = 4, MOST_BLOCKS = 9;

class Beside {
  constructor(root, request) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, {
      marks: find(".fs-marks"), names: find(".fs-names"), scatter: find(".fs-scatter"),
      pixels: find(".fs-pixels"), blocks: find(".fs-blocks"), request, size: [0, 0],
    });
    // Asking for the size during a drag would lay the page out again at each move.
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height].map((length) => Math.round(length * devicePixelRatio));
      if (this.state) this.showScatter(this.details?.scatter, this.k);
    }).observe(find(".fs-scatter div"));
  }

  // Rebuilds only after a change, so that a poll takes no button from under the pointer.
  show(data, details, k) {
    const state = JSON.stringify([k, data.pinned, data.banned]);
    if (state === this.state && details === this.details) return;
    Object.assign(this, { state, details, k });
    this.showMarks(data);
    this.showNames(data, details?.names ?? [], k);
    this.showPixels(details?.pixels, k);
    this.showBlocks(details?.blocks, k);
    this.showScatter(details?.scatter, k);
  }

  button(label, title, action, name, className = "") {
    return element("button", { className, title, ariaLabel: title, onclick: () => this.request(action, name) }, label);
  }

  showMarks({ pinned, banned }) {
    const chips = (names, word, action) => names.map((name) =>
      element("span", {}, element("span", { title: name }, `${word}: ${name}`), this.button("✕", `Lift the ${action} on ${name}`, action, name)));
    this.marks.replaceChildren(...chips(pinned, "Pinned", "pin"), ...chips(banned, "Banned", "ban"));
  }

  showNames({ pinned, always }, names, k) {
    const row = (rank) => {
      const name = names[rank - 1], className = rank <= k ? "fs-in" : "fs-out";
      if (name === undefined) return element("div", {});
      const pin = pinned.includes(name) ? "Unpin" : "Pin";
      return element("div", { className }, element("small", {}, rank.toLocaleString("en")),
        this.button(name, `Open ${name}`, "open", name, "fs-name"),
        always.includes(name) ? "" : this.button(pin, `${pin} ${name}`, "pin", name), this.button("Ban", `Ban ${name}`, "ban", name));
    };
    const rows = (first) => Array.from({ length: NAMES_EACH_SIDE }, (_, step) => row(first + step));
    this.names.replaceChildren(...rows(k - NAMES_EACH_SIDE + 1), element("p", {}, "↑ kept    ↓ left out"), ...rows(k + 1));
  }

  showPixels(pixels, k) {
    if ((this.pixels.hidden = !pixels || Boolean(this.details.blocks))) return;
    const [height, width] = pixels.shape, image = new ImageData(width, height);
    for (let place = 0; place < width * height; place++) image.data.set([138, 147, 158, 50], 4 * place);
    pixels.places.slice(0, k).forEach((place, rank) => image.data.set(rank === k - 1 ? [213, 94, 0, 255] : [43, 131, 201, 255 - (130 * rank) / k], 4 * place));
    Object.assign(this.pixels.lastElementChild, { width, height }).getContext("2d").putImageData(image, 0, 0);
  }

  showBlocks(blocks, k) {
    if ((this.blocks.hidden = !blocks)) return;
    const counts = new Map();
    for (const code of blocks.codes.slice(0, k)) counts.set(code, (counts.get(code) ?? 0) + 1);
    this.blocks.firstElementChild.textContent = `In ${counts.size.toLocaleString("en")} of ${blocks.names.length.toLocaleString("en")} blocks`;
    this.blocks.lastElementChild.replaceChildren(...[...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_BLOCKS).map(([code, count]) =>
      element("div", { title: blocks.names[code], style: `--share: ${(100 * count) / k}%` }, element("span", {}, blocks.names[code]), count)));
  }

  showScatter(scatter, k) {
    const [caption, box, legend] = this.scatter.children, canvas = box.firstElementChild;
    const last = scatter?.ks.at(-1);
    caption.textContent = !scatter ? "Held-out rows: not placed yet" : !k ? "Held-out rows: no feature is kept" : `Held-out rows in the top ${Math.min(k, last).toLocaleString("en")}`;
    if (scatter !== this.described) {
      this.described = scatter;
      this.scatter.title = "Rows that the ranking never saw, along the directions that best separate the training rows' labels."
        + (scatter?.flat ? " One direction is enough here, so a point's height is random." : "");
      legend.replaceChildren(...(scatter?.named ? scatter.colours : []).map(({ name, colour }) =>
        element("span", { title: name }, element("b", { style: `color: ${colour}` }, "●"), name)), scatter?.flat ? "(height is random)" : "");
    }
    const [width, height] = this.size, context = canvas.getContext("2d");
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.clearRect(0, 0, width, height);
    if (!scatter || !k) return;
    const place = interpolate(k, scatter.ks, scatter.ks.map((_, index) => index), Math.log), along = place % 1;
    const [from, to] = [Math.floor(place), Math.ceil(place)].map((index) => scatter.frames[index]);
    const at = (index) => (from[index] + along * (to[index] - from[index])) / 208 + 0.5;
    const radius = (from.length > 400 ? 2.2 : 3.2) * devicePixelRatio;
    context.globalAlpha = 0.75;
    for (const { colour, rows } of scatter.colours) {
      context.fillStyle = colour;
      for (const row of rows) {
        context.beginPath();
        context.arc(width * at(2 * row), height * at(2 * row + 1), radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }
}
