// What the charts share: a frame with its axes, and a tip that follows the pointer or the arrow keys.

import { element, shape } from "./dom.js";

/** @import { GridLine } from "./data.js" */

const PLOT_MARGIN = { top: 12, right: 8, bottom: 28 };
/** In pixels, about. */
const LETTER_WIDTH = 7;

/**
 * Draws the frame for a row of values. Classes let the style sheet decide how each part looks.
 * @param {HTMLElement} box
 * @param {{grid: GridLine[], budget: number}} chart
 * @param {string[]} labels one for each value
 * @param {number} height
 */
export function frameIn(box, { grid, budget }, labels, height) {
  /** @param {string[]} texts */
  const widest = (texts) => LETTER_WIDTH * Math.max(...texts.map((text) => text.length));
  const width = box.clientWidth;
  const left = widest(grid.map((line) => line.label)) + 12;
  const right = width - PLOT_MARGIN.right;
  const bottom = height - PLOT_MARGIN.bottom;
  const top = Math.max(...grid.map((line) => line.value));
  const step = (right - left) / labels.length;
  /** @param {number} index */
  const x = (index) => left + step * (index + 0.5);
  /** @param {number} value */
  const y = (value) => bottom - ((bottom - PLOT_MARGIN.top) * value) / top;

  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" });
  for (const { value, label } of grid) {
    svg.append(shape("path", { class: "grid", d: `M${left},${y(value)} H${right}` }));
    svg.append(shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label));
  }
  const labelWidth = widest(labels);
  const valuesPerLabel = Math.ceil((labelWidth + 24) / step);
  for (const [index, label] of labels.entries()) {
    if (index % valuesPerLabel !== 0 || x(index) + labelWidth / 2 > width) continue;
    svg.append(shape("path", { class: "grid", d: `M${x(index)},${bottom} v5` }));
    svg.append(shape("text", { x: x(index), y: bottom + 21, "text-anchor": "middle" }, label));
  }
  if (budget) svg.append(shape("path", { class: "budget", d: `M${left},${y(budget)} H${right}` }));
  box.replaceChildren(svg);
  return { svg, x, y, step, count: labels.length };
}

/**
 * Gives a chart its tip. The chart is one stop for Tab, however many values it has.
 * @param {HTMLElement} box
 * @param {ReturnType<typeof frameIn>} frame
 * @param {(index: number) => string[]} wordsAt
 * @param {(index: number) => void} [open] is called on a click or Enter.
 */
export function addTip(box, { svg, x, y, step, count }, wordsAt, open) {
  const cursor = shape("path", { class: "cursor" });
  const tip = Object.assign(element("div", "", "tip"), { hidden: true, role: "status" });
  svg.append(cursor);
  box.append(tip);
  let at = count - 1;

  /** @param {number} index */
  function point(index) {
    at = Math.max(0, Math.min(count - 1, index));
    cursor.setAttribute("d", `M${x(at)},${PLOT_MARGIN.top} V${y(0)}`);
    tip.replaceChildren(...wordsAt(at).map((words) => element("p", words)));
    tip.hidden = false;
    const beside = x(at) > box.clientWidth / 2 ? x(at) - tip.offsetWidth - 10 : x(at) + 10;
    tip.style.left = `${Math.max(0, Math.min(beside, box.clientWidth - tip.offsetWidth))}px`;
  }
  function hide() {
    tip.hidden = true;
    cursor.removeAttribute("d");
  }
  /** @param {PointerEvent} event */
  const pointAt = (event) => point(Math.round((event.clientX - box.getBoundingClientRect().left - x(0)) / step));

  // These are properties, so that a chart that is drawn again replaces them.
  box.onpointermove = pointAt;
  box.onpointerdown = pointAt;
  box.onpointerleave = () => {
    if (document.activeElement !== box) hide();
  };
  box.onfocus = () => point(at);
  box.onblur = hide;
  box.onclick = (event) => {
    // A finger cannot hover, so its tap is for the tip.
    if (event.pointerType !== "touch") open?.(at);
  };
  box.onkeydown = (event) => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: count - 1 }[event.key];
    if (event.key === "Enter") open?.(at);
    if (event.key === "Escape") hide();
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(next);
  };
}
