"use strict";
// Zooms all of a page's timelines together. A rectangle's x and width are milliseconds.
{
  const figure = document.querySelector(".timeline");
  const whole = figure.querySelector(".sketch").viewBox.baseVal.width;
  const narrowest = whole / 20000;  // SVG's coordinates are single precision.
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const duration = (ms) => (ms < 1 ? `${+(1000 * ms).toPrecision(3)} µs` : `${+ms.toPrecision(3)} ms`);
  let from = 0;
  let width = whole;

  const names = new Map();
  for (const title of figure.querySelectorAll("g > title")) {
    names.set(title.parentNode, title.textContent);
    title.remove();
  }
  const spanOf = (rect) => ({
    start: +rect.getAttribute("x"),
    ms: +rect.getAttribute("width"),
    name: names.get(rect.parentNode),
    classes: rect.parentNode.getAttribute("class"),
    others: (rect.dataset.count ?? 1) - 1,
  });
  const tracks = [...figure.querySelectorAll(".track")].map((node) => ({
    node,
    svg: node.firstChild,
    spans: [...node.querySelectorAll("rect")].map(spanOf),
  }));

  const percent = (ms) => (100 * (ms - from)) / width;
  const place = (node, start, end) => {
    const [left, right] = [Math.max(0, percent(start)), Math.min(100, percent(end))];
    Object.assign(node.style, { left: `${left}%`, width: `${right - left}%` });
    return node;
  };

  function ticks() {
    const power = 10 ** Math.floor(Math.log10(width / 7));
    const step = power * [2, 5, 10].find((lead) => width / 7 <= lead * power);
    const marks = [];
    for (let i = Math.ceil(from / step); i * step <= from + width; ++i) {
      const mark = make("span");
      mark.style.left = `${percent(i * step)}%`;
      mark.dataset.tick = `${+(i * step).toPrecision(10)} ms`;
      marks.push(mark);
    }
    return marks;
  }

  // A span with room gets an edge, and with more room its name, unless a wait inside it has a name to show.
  function labels({ spans }, pixels) {
    const shown = [];
    const waits = spans.filter(({ classes, ms }) => classes === "waits" && (ms / width) * pixels >= 44);
    for (const { start, ms, name, classes } of spans) {
      const room = ((Math.min(start + ms, from + width) - Math.max(start, from)) / width) * pixels;
      if (room < 9) continue;
      const covered = classes !== "waits" && waits.some((wait) => wait.start >= start && wait.start < start + ms);
      const words = room < 44 || covered ? "" : name.split("\n")[0].replace(/^void |at::native::|aten::/g, "");
      shown.push(place(make("span", { className: classes, textContent: words.slice(0, 200) }), start, start + ms));
    }
    return shown;
  }

  function show(start, length) {
    width = Math.min(whole, Math.max(narrowest, length));
    from = Math.min(whole - width, Math.max(0, start));
    const pixels = tracks[0].node.clientWidth;
    for (const track of tracks) {
      track.svg.setAttribute("viewBox", `${from} 0 ${width} 1`);
      track.node.replaceChildren(track.svg, ...labels(track, pixels));
    }
    for (const rules of figure.querySelectorAll(".rules")) rules.replaceChildren(...ticks());
    buttons.out.disabled = buttons.whole.disabled = width === whole;
    buttons.in.disabled = width === narrowest;
    buttons.earlier.disabled = from === 0;
    buttons.later.disabled = from >= whole - width;
  }

  // The moment `at` stays where it is.
  function zoom(factor, at = from + width / 2) {
    const length = Math.min(whole, Math.max(narrowest, width / factor));
    show(at - ((at - from) * length) / width, length);
  }

  const button = (textContent, ariaLabel, onclick) => make("button", { textContent, ariaLabel, onclick });
  const buttons = {
    in: button("+", "Zoom in", () => zoom(2)),
    out: button("−", "Zoom out", () => zoom(0.5)),
    earlier: button("←", "Earlier", () => show(from - width / 2, width)),
    later: button("→", "Later", () => show(from + width / 2, width)),
    whole: button("Reset", "Reset the zoom", () => show(0, whole)),
  };
  const controls = make("p", { className: "controls" });
  controls.append(...Object.values(buttons), make("small", { textContent: "Drag across a stretch to zoom in. Point at a span for its whole name." }));
  figure.prepend(controls);
  figure.classList.add("zoomable");

  function timeAt({ clientX }) {
    const box = tracks[0].node.getBoundingClientRect();
    return from + width * Math.min(1, Math.max(0, (clientX - box.left) / box.width));
  }

  let drag = null;
  const dragged = (event) => [drag.time, timeAt(event)].sort((a, b) => a - b);
  function endDrag() {
    for (const band of drag?.bands ?? []) band.remove();
    drag = null;
  }
  addEventListener("pointermove", (event) => drag?.bands.forEach((band, i) => tracks[i].node.append(place(band, ...dragged(event)))));
  addEventListener("pointercancel", endDrag);
  addEventListener("pointerup", (event) => {
    const stretch = drag && Math.abs(event.clientX - drag.x) > 5 && dragged(event);
    endDrag();
    if (stretch) show(stretch[0], stretch[1] - stretch[0]);
  });

  for (const { node } of tracks) {
    node.addEventListener("pointerdown", (event) => {
      endDrag();
      if (event.button === 0) drag = { x: event.clientX, time: timeAt(event), bands: tracks.map(() => make("span", { className: "chosen" })) };
    });
    node.addEventListener("dblclick", () => show(0, whole));
    // A plain wheel still scrolls the page. A pinch on a trackpad arrives as a wheel with Ctrl.
    node.addEventListener("wheel", (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!event.ctrlKey && !event.metaKey && !sideways) return;
      event.preventDefault();
      if (sideways) show(from + (width * event.deltaX) / node.clientWidth, width);
      else zoom(2 ** Math.max(-1, Math.min(1, -event.deltaY / 100)), timeAt(event));
    }, { passive: false });
    // report.js shows it.
    node.addEventListener("pointerover", ({ target }) => {
      if (!target.matches("rect")) return;
      const { start, ms, name, others } = spanOf(target);
      const company = others ? `, with ${others} shorter ${others > 1 ? "ones" : "one"}` : "";
      target.dataset.tip = `${duration(ms)} at ${+start.toFixed(3)} ms${company}\n${name}`;
    });
  }
  addEventListener("resize", () => show(from, width));
  show(0, whole);
}
