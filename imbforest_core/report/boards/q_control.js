// The q control. control.py says how a board's own script, which follows this one, plugs in.

const MARGIN = { left: 40, right: 16, zero: 12, gap: 30 };
const PAGE_STOPS = 20;

const decimals = (value, places) =>
  value.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places });
const defined = (format) => (value) => (value === null ? "undefined" : format(value));

const FORMATS = {
  count: defined((value) => decimals(value, 0)),
  tenth: defined((value) => decimals(value, 1)),
  decimal: defined((value) => decimals(value, 3)),
  text: defined(String),
  q: (q) => q.toLocaleString("en-US", { maximumSignificantDigits: 17 }),
  // Never 0% or 100% unless it is that.
  percent: defined((share) => {
    let places = 1;
    const looksWhole = () => [0, 100].includes(Number((100 * share).toFixed(places)));
    while (share > 0 && share < 1 && places < 6 && looksWhole()) places += 1;
    return `${(100 * share).toFixed(places)}%`;
  }),
};

/** With either decimal mark, and perhaps as a percentage. NaN if it is no number. */
function typedNumber(typed) {
  const [, digits, isPercent] = /^(.*?)\s*(%?)$/.exec(typed.trim().replace(",", "."));
  return digits === "" ? NaN : Number(isPercent ? `${digits}e-2` : digits);
}

/** Add an SVG element to `parent`, and return it. */
function svg(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** Logarithmic from 10^decade to 1. Zero stands apart on the left, as it has no logarithm. */
function makeScale(width, decade) {
  const { left } = MARGIN;
  const [zero, right] = [left + MARGIN.zero, width - MARGIN.right];
  const [start, lowest] = [zero + MARGIN.gap, Number(`1e${decade}`)];
  const x = (q) =>
    q < lowest ? zero + (MARGIN.gap * q) / lowest : right - ((right - start) * Math.log10(q)) / decade;
  const decadeWidth = (start - right) / decade;
  const leads = decadeWidth > 140 ? [1, 2, 5] : decadeWidth > 105 ? [1, 3] : [1];
  const ticks = [0, 1];
  for (let power = -1; power >= decade; power -= decadeWidth > 9 * -decade ? 1 : 2) {
    ticks.push(...leads.map((lead) => Number(`${lead}e${power}`)));
  }
  return { x, width, left, right, zero, start, ticks };
}

/** A labelled line for each mark, from `top` to `bottom`. Labels that would collide move apart. */
function drawMarks(parent, { marks, scale }, top, bottom) {
  const labels = [...marks].sort((a, b) => a.q - b.q).map(({ label, q }) => {
    const x = scale.x(q);
    svg(parent, "line", { class: "mark", x1: x, x2: x, y1: top, y2: bottom });
    return { label, x, half: 3.5 * label.normalize("NFC").length + 3 };
  });
  for (let pass = 0; pass < 8; pass += 1) {
    labels.slice(1).forEach((next, index) => {
      const previous = labels[index];
      const overlap = Math.max(0, previous.x + previous.half - (next.x - next.half));
      previous.x -= overlap / 2;
      next.x += overlap / 2;
    });
  }
  for (const { label, x, half } of labels) {
    svg(parent, "text", { class: "mark", x: Math.max(half, Math.min(scale.width - half, x)), y: top - 5 }, label);
  }
}

class QControl {
  constructor(root) {
    this.root = root;
    this.track = root.querySelector("[data-q-track]");
    this.buildBar(root.querySelector("[data-q-bar]"));
    this.listenToKeys();
    for (const surface of [this.track, ...root.querySelectorAll("[data-q-drag]")]) {
      this.listenToDrags(surface);
    }
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => this.draw()));
    this.observer.observe(root);
  }

  buildBar(bar) {
    bar.innerHTML = `
      <label>Threshold <i>q</i>
        <input type="text" inputmode="decimal" autocomplete="off" aria-label="Type a threshold q">
      </label>
      <span class="jumps" role="group" aria-label="Jump to"></span>
      <span class="problem" role="alert"></span>`;
    [this.input, this.jumps, this.problem] = bar.querySelectorAll("input, .jumps, .problem");
    this.input.onchange = () => this.takeTyped();
    this.input.onfocus = () => this.input.select();
    this.input.oninput = () => (this.isTyping = true);
    this.input.onblur = () => (this.isTyping = false);
  }

  takeTyped() {
    this.isTyping = false;
    const q = typedNumber(this.input.value);
    if (!(q >= 0 && q <= 1)) {
      this.problem.textContent = "Type a number from 0 to 1, such as 0.05 or 5%.";
      return;
    }
    const known = this.stops.find((stop) => stop.q === q);
    if (known) this.show(known);
    this.send(q);
  }

  listenToKeys() {
    Object.assign(this.track, { tabIndex: 0, role: "slider", ariaLabel: "Threshold q" });
    Object.assign(this.track, { ariaValueMin: 0, ariaValueMax: 1 });
    const steps = {
      ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1,
      PageDown: -PAGE_STOPS, PageUp: PAGE_STOPS, Home: -Infinity, End: Infinity,
    };
    this.track.onkeydown = (event) => {
      if (!(event.key in steps) || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.isHeld = true;
      const place = this.stops.indexOf(this.stop) + steps[event.key];
      this.show(this.stops[Math.max(0, Math.min(this.stops.length - 1, place))]);
    };
    this.track.onkeyup = this.track.onblur = () => this.release();
  }

  listenToDrags(surface) {
    const follow = (event) => {
      const x = event.clientX - this.track.getBoundingClientRect().left;
      const stop = this.nearest((other) => Math.abs(this.board.scale.x(other.q) - x));
      if (stop !== this.stop) this.show(stop);
    };
    let before;
    surface.onpointerdown = (event) => {
      if (event.button !== 0) return;
      event.preventDefault();
      this.track.focus({ preventScroll: true, focusVisible: false });
      surface.setPointerCapture(event.pointerId);
      [this.isHeld, before] = [true, this.stop.q];
      follow(event);
    };
    surface.onpointermove = (event) => surface.hasPointerCapture(event.pointerId) && follow(event);
    surface.onpointerup = () => this.release();
    // A finger that turns out to be scrolling the page has not chosen a threshold.
    surface.onpointercancel = () => {
      this.isHeld = false;
      this.showNearest(before);
    };
  }

  nearest(distance) {
    return this.stops.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best));
  }

  showNearest(q) {
    this.show(this.nearest((stop) => Math.abs(stop.q - q)));
  }

  release() {
    if (this.isHeld) this.send(this.stop.q);
    this.isHeld = false;
  }

  send(q) {
    this.problem.textContent = "";
    this.awaited = Math.random();
    this.setStateValue("move", { q, id: this.awaited });
  }

  /** Take a new table from Python. Its q is ignored while it is older than the hand's. */
  update({ data, setStateValue }) {
    if (data.answers === this.awaited) this.awaited = undefined;
    const q = this.isHeld || this.awaited ? this.stop.q : data.q;
    const columns = Object.entries(data.stops);
    this.stops = data.stops.q.map((_, row) =>
      Object.fromEntries(columns.map(([name, values]) => [name, values[row]])));
    this.stop = this.nearest((stop) => Math.abs(stop.q - q));
    Object.assign(this, { data, setStateValue });
    for (const element of this.root.querySelectorAll("[data-text]")) {
      element.textContent = element.title = data.data[element.dataset.text];
    }
    this.drawJumps();
    this.draw();
  }

  drawJumps() {
    const { marks } = this.data;
    // Buttons are reused, so that the one just pressed keeps the keyboard's focus.
    while (this.jumps.children.length > marks.length) this.jumps.lastChild.remove();
    marks.forEach((mark, index) => {
      const button = this.jumps.children[index] ?? this.jumps.appendChild(document.createElement("button"));
      Object.assign(button, { textContent: mark.label, title: mark.help });
      button.onclick = () => {
        this.showNearest(mark.q);
        this.send(mark.q);
      };
    });
  }

  draw() {
    if (this.track.clientWidth === 0) return;
    const { marks, data, decade } = this.data;
    this.board = { stops: this.stops, marks, data, scale: makeScale(this.track.clientWidth, decade) };
    this.drawTrack(this.board.scale);
    this.fillInValues(); // They take up room, so they come before the panels measure theirs.
    this.showPanels = drawPanels(this.root, this.board);
    this.show(this.stop);
  }

  drawTrack({ x, width, zero, start, right, ticks }) {
    this.track.replaceChildren();
    const picture = svg(this.track, "svg", { width, height: 44, "aria-hidden": true });
    const y = 13;
    svg(picture, "line", { class: "rail gap", x1: zero, x2: start, y1: y, y2: y });
    svg(picture, "line", { class: "rail", x1: start, x2: right, y1: y, y2: y });
    this.flagged = svg(picture, "line", { class: "rail flagged", x2: right, y1: y, y2: y });
    for (const tick of ticks) svg(picture, "text", { class: "tick", x: x(tick), y: 38 }, FORMATS.q(tick));
    this.thumb = svg(picture, "g", { class: "thumb" });
    svg(this.thumb, "circle", { class: "halo", cy: y, r: 15 });
    svg(this.thumb, "circle", { class: "knob", cy: y, r: 10 });
    svg(this.thumb, "path", { d: `M-2.5 ${y - 3.5}l-3.5 3.5l3.5 3.5M2.5 ${y - 3.5}l3.5 3.5l-3.5 3.5` });
  }

  show(stop) {
    this.stop = stop;
    const [x, shown] = [this.board.scale.x(stop.q), FORMATS.q(stop.q_shown)];
    this.thumb.setAttribute("transform", `translate(${x})`);
    this.flagged.setAttribute("x1", x);
    Object.assign(this.track, { ariaValueNow: stop.q, ariaValueText: shown });
    if (!this.isTyping) this.input.value = shown;
    this.data.marks.forEach((mark, index) => (this.jumps.children[index].ariaPressed = mark.q === stop.q));
    this.fillInValues();
    this.showPanels(stop);
  }

  fillInValues() {
    for (const element of this.root.querySelectorAll("[data-show]")) {
      element.textContent = FORMATS[element.dataset.format ?? "count"](this.stop[element.dataset.show]);
    }
  }
}
