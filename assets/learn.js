// A slider and a Play button over frames that Python has drawn. Python hears of the value when it rests.
// `data` is a Scene (fsdash/lessons/lesson.py), with `position`: the frame to open on.

const PLAY_MS = 6000;
const SLOWEST_FRAME_MS = 600;
const REST_MS = 300;
const aroundCharts = () => (innerWidth < 1200 ? 480 : 395); // pixels that the rest of the page needs
const STACKED = "(max-width: 800px)"; // as in learn.css

class Player {
  constructor(root) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, {
      button: find("button"), name: find("label span"), value: find("output"), slider: find("input"),
      panels: find(".fs-panels"), readout: find(".fs-readout"),
    });
    this.button.onclick = () => (this.playing ? this.pause() : this.play());
    this.slider.oninput = () => {
      this.setPlaying(false);
      this.redraw();
    };
    this.slider.onchange = () => this.pause();
    this.setPlaying(false);
  }

  get index() { return this.slider.valueAsNumber; }

  receive(data, send) {
    const opening = !this.data;
    Object.assign(this, { data, send });
    this.slider.max = data.frames.length - 1;
    this.name.textContent = this.slider.ariaLabel = data.label;
    // From then on the position is kept here, so that Python's late echo cannot undo a newer move.
    if (!opening) return;
    this.slider.value = data.position;
    this.panels.style.gridTemplateColumns = data.widths.map((width) => `minmax(0, ${width}fr)`).join(" ");
    this.panels.innerHTML = '<figure><figcaption></figcaption><div></div></figure>'.repeat(data.widths.length);
    if (data.plays && !matchMedia("(prefers-reduced-motion)").matches) this.play();
  }

  setPlaying(playing) {
    clearTimeout(this.timer);
    this.playing = playing;
    this.readout.ariaLive = playing ? "off" : "polite";
    this.button.textContent = playing ? "Pause" : "Play";
    this.button.classList.toggle("fs-playing", playing);
  }

  play() {
    this.setPlaying(true);
    const last = this.data.frames.length - 1;
    const step = async (index) => {
      const due = performance.now() + Math.min(PLAY_MS / last, SLOWEST_FRAME_MS);
      const timer = this.timer;
      this.slider.value = index;
      await this.redraw();
      if (!this.playing || timer !== this.timer || !this.panels.isConnected) return;
      if (index === last) this.pause();
      else this.timer = setTimeout(step, due - performance.now(), index + 1);
    };
    this.timer = setTimeout(step, 0, this.index === last ? 0 : this.index);
  }

  pause() {
    this.setPlaying(false);
    this.timer = setTimeout(() => this.panels.isConnected && this.send(this.data.frames[this.index].value), REST_MS);
  }

  // One drawing at a time, always of the latest position.
  redraw() {
    const frame = this.data.frames[this.index];
    this.value.textContent = this.slider.ariaValueText = `${frame.value}${this.data.unit}`.replace("-", "−");
    this.stale = true;
    this.drawing ??= (async () => {
      while (this.stale) {
        this.stale = false;
        await this.show(this.data.frames[this.index]);
      }
    })().finally(() => (this.drawing = null));
    return this.drawing;
  }

  async show({ panels, readout, value }) {
    const height = matchMedia(STACKED).matches ? 260 : Math.min(Math.max(innerHeight - aroundCharts(), 260), 620);
    const style = getComputedStyle(this.panels);
    const font = { family: style.fontFamily, color: style.color, size: 0.87 * parseFloat(style.fontSize) };
    await Promise.all(panels.map(([title, figure], index) => {
      const [caption, node] = this.panels.children[index].children;
      caption.textContent = title;
      node.style.height = `${height}px`;
      const legend = { ...figure.layout.legend, itemclick: false, itemdoubleclick: false };
      return draw(node, figure, { height, font, legend, dragmode: false }, { displayModeBar: false, doubleClick: false });
    }));
    this.readout.textContent = readout;
    this.panels.dataset.value = value;
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".fs-lesson");
  root.player ??= new Player(root);
  root.player.receive(data, (value) => setTriggerValue("at", value));
  return keepDrawn(root, () => root.player.redraw());
}
