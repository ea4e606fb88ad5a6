// @ts-check
// Tool text reaches the page only as text nodes.

/**
 * @typedef {{call: number, without: number, with: number, afterLoss: boolean}} Point
 * @typedef {{points: Point[], grid: {tokens: number, label: string}[], budget: number, caption: string}} Chart
 * @typedef {{width: number, height: number, maxLabels: number}} ChartSize
 * @typedef {{label: string, result: boolean, before: number, after: number, remark: string}} Item
 * @typedef {{name: string, chart: Chart | null, items: Item[]}} Outline
 * @typedef {{text: string, marker?: string, source?: number}} Part
 * @typedef {{parts: Part[] | null, original?: string, note?: string, notice?: string}} ItemText
 * @typedef {{item: number, part: number}} Place
 */

const WIDE_CHART = { width: 1040, height: 280, maxLabels: 20 };
const NARROW_CHART = { width: 340, height: 220, maxLabels: 7 };
/** The room around a chart's lines, for its labels. */
const MARGIN = { top: 12, right: 16, bottom: 28, left: 42 };
const GUTTER = /^(?:\s*\d+(?:→|\t|\\+t| {2}|:|-| ?[|│])|[^:\s]+:\d+:|\S+\.\w+-\d+-|[-+])/;
const MAX_CANDIDATES = 200;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
const byId = (id) => find(id, HTMLElement);

const sessionPicker = find("session", HTMLSelectElement);
const contextPicker = find("context", HTMLSelectElement);
const onlyChanged = find("changed", HTMLInputElement);
const sessionOptions = [...sessionPicker.options];
const narrowScreen = matchMedia("(max-width: 560px)");

/** @type {{outlines: Outline[], texts: ItemText[][] | null}} */
let opened = { outlines: [], texts: null };
/** @type {Place[]} The markers that were followed to get here. */
let trail = [];
let latestRequest = 0;

/**
 * @param {string} tag
 * @param {string} text
 * @param {string} [className]
 */
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * @param {string} id
 * @param {string} [text]
 */
function notify(id, text = "") {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/**
 * @template T
 * @param {string} kind
 * @param {number} session
 * @returns {Promise<T | null>} null if it was left out
 */
async function unpack(kind, session) {
  const holder = document.querySelectorAll(`template.${kind}`)[session];
  const binary = holder instanceof HTMLTemplateElement ? atob(holder.content.textContent ?? "") : "";
  if (!binary) return null;
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function openSession() {
  const [chosen] = sessionPicker.selectedOptions;
  const session = chosen ? sessionOptions.indexOf(chosen) : -1;
  const request = ++latestRequest;
  /** @type {[Outline[] | null, ItemText[][] | null]} */
  const [outlines, texts] = await Promise.all([unpack("outline", session), unpack("text", session)]);
  if (request !== latestRequest) return;
  opened = { outlines: outlines ?? [], texts };
  notify("problem", outlines ? "" : chosen ? "This session was left out to keep the page small." : "No session matches.");
  byId("opened").hidden = !outlines;
  contextPicker.replaceChildren(...opened.outlines.map(({ name }) => new Option(name, name, false, name === "main")));
  openContext();
  document.body.dataset.session = String(session);
}

const itemsOpen = () => opened.outlines[contextPicker.selectedIndex]?.items ?? [];

/** @param {number} index */
const textOf = (index) => opened.texts?.[contextPicker.selectedIndex]?.[index];

/** @param {Item} item */
const saving = (item) => item.before - item.after;

function openContext() {
  drawChart();
  const items = itemsOpen();
  const best = items.reduce((best, item, i) => (saving(item) > saving(items[best] ?? item) ? i : best), 0);
  trail = [];
  listItems();
  byId("viewer").hidden = items.length === 0;
  showItem(best);
}

function drawChart() {
  const chart = opened.outlines[contextPicker.selectedIndex]?.chart;
  byId("caption").textContent = chart?.caption ?? "This context has too few model calls to chart.";
  byId("has-compactions").hidden = !chart?.points.some((point) => point.afterLoss);
  byId("has-budget").hidden = !chart?.budget;
  byId("chart").replaceChildren(chart ? svgOf(chart, narrowScreen.matches ? NARROW_CHART : WIDE_CHART) : "");
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Element | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Draws a chart. Its classes let the style sheet decide how each part looks.
 * @param {Chart} chart
 * @param {ChartSize} size
 */
function svgOf({ points, grid, budget }, { width, height, maxLabels }) {
  const left = MARGIN.left;
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const topTokens = Math.max(...grid.map((line) => line.tokens));
  /** @param {number} index */
  const x = (index) => left + ((right - left) * index) / (points.length - 1);
  /** @param {number} tokens */
  const y = (tokens) => bottom - ((bottom - MARGIN.top) * tokens) / topTokens;

  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}` });
  for (const { tokens, label } of grid) {
    svg.append(shape("path", { class: "grid", d: `M${left},${y(tokens)} H${right}` }));
    svg.append(shape("text", { x: left - 8, y: y(tokens) + 4, "text-anchor": "end" }, label));
  }
  const pointsPerLabel = Math.ceil(points.length / maxLabels);
  points.forEach(({ call }, index) => {
    if (index % pointsPerLabel !== 0) return;
    svg.append(shape("path", { class: "grid", d: `M${x(index)},${bottom} v5` }));
    svg.append(shape("text", { x: x(index), y: bottom + 21, "text-anchor": "middle" }, String(call)));
  });
  if (budget) svg.append(shape("path", { class: "budget", d: `M${left},${y(budget)} H${right}` }));
  for (const line of /** @type {const} */ (["without", "with"])) {
    const corners = points.map((point, index) => `${x(index)},${y(point[line])}`);
    svg.append(shape("path", { class: line, d: `M${corners.join(" L")}` }));
  }
  points.forEach((point, index) => {
    if (point.afterLoss) svg.append(shape("circle", { class: "compaction", cx: x(index), cy: y(point.with), r: 5 }));
  });
  return svg;
}

function listItems() {
  const rows = document.createDocumentFragment();
  itemsOpen().forEach((item, index) => {
    if (!item.result || (onlyChanged.checked && saving(item) === 0)) return;
    const button = Object.assign(element("button", ""), { id: `item-${index}`, title: item.label });
    const before = item.before.toLocaleString("en");
    const size = saving(item)
      ? element("small", `${before} → ${item.after.toLocaleString("en")}`, "saved")
      : element("small", before);
    button.append(element("span", item.label), size);
    button.addEventListener("click", () => {
      trail = [];
      showItem(index);
    });
    rows.appendChild(element("li", "")).append(button);
  });
  byId("items").replaceChildren(rows);
}

/**
 * Finds where a source has the lines of a folded text, whatever their gutters and escapes.
 * @param {string} source
 * @param {string} folded
 * @returns {[number, number] | null}
 */
function locate(source, folded) {
  const exact = source.indexOf(folded);
  if (exact >= 0) return [exact, exact + folded.length];
  const words = folded
    .split(/\n|\\+n/)
    .flatMap((line) => line.replace(GUTTER, "").split(/\\+(?:u[\da-fA-F]{4}|.?)|["\t\r<>&]|[^ -~]/))
    .map((word) => word.trim())
    .filter((word) => word.length > 0);
  const [first] = words;
  /** @type {[number, number] | null} */
  let best = null;
  let start = first ? source.indexOf(first) : -1;
  for (let tries = 0; first && start >= 0 && tries < MAX_CANDIDATES; tries++) {
    let end = start;
    for (const word of words) {
      const at = source.indexOf(word, end);
      if (at < 0) return best;
      end = at + word.length;
    }
    if (!best || end - start < best[1] - best[0]) best = [start, end];
    start = source.indexOf(first, start + 1);
  }
  return best;
}

/**
 * @param {Part} part
 * @param {Place} place
 */
function markerFor(part, place) {
  const { source } = part;
  const button = Object.assign(element("button", part.marker?.trimEnd() ?? "", "marker"), { id: `marker-${place.part}` });
  if (source === undefined) return Object.assign(button, { disabled: true, title: "Its source has expired." });
  button.addEventListener("click", () => {
    trail.push(place);
    showItem(source, part.text);
    byId("back").focus({ preventScroll: true });
  });
  return button;
}

/**
 * @param {number} index
 * @param {string} [sought] a marker's text, to highlight in this source
 */
function showItem(index, sought) {
  const item = itemsOpen()[index];
  if (!item) return;
  const text = textOf(index);
  const parts = text?.parts ?? [];
  const changed = Boolean(text?.original || text?.note) || parts.length > 1;
  byId("label").textContent = (sought === undefined ? "" : "Source: ") + item.label;
  byId("remark").textContent = item.remark;
  byId("back").hidden = trail.length === 0;
  notify("notice", text ? text.notice : "The text of this session was left out to keep the page small.");
  byId("panes").hidden = parts.length === 0;
  byId("before-pane").hidden = !changed || sought !== undefined;
  byId("before-title").textContent = `Before: ${item.before.toLocaleString("en")} tokens`;
  byId("after-title").textContent = `${changed ? "After" : "As delivered"}: ${item.after.toLocaleString("en")} tokens`;

  const before = text?.original ? [text.original] : parts.map((part) => (part.marker ? element("mark", part.text) : part.text));
  byId("before").replaceChildren(...(changed ? before : []));
  let unfound = sought;
  const after = parts.flatMap((part, at) => {
    if (part.marker) return [markerFor(part, { item: index, part: at })];
    const span = unfound === undefined ? null : locate(part.text, unfound);
    if (!span) return [part.text];
    unfound = undefined;
    return [part.text.slice(0, span[0]), element("mark", part.text.slice(...span), "source"), part.text.slice(span[1])];
  });
  byId("after").replaceChildren(...after, text?.note ?? "");

  document.querySelector("#items [aria-current]")?.removeAttribute("aria-current");
  const row = document.getElementById(`item-${index}`);
  row?.setAttribute("aria-current", "true");
  const list = byId("items");
  if (row && (row.offsetTop < list.scrollTop || row.offsetTop > list.scrollTop + list.clientHeight - row.offsetHeight)) {
    reveal(list, row);
  }
  reveal(byId("before"), byId("before").querySelector("mark"));
  reveal(byId("after"), byId("after").querySelector(sought === undefined ? ".marker" : "mark"));
}

/**
 * Scrolls a box, and not the page.
 * @param {HTMLElement} box
 * @param {Element | null} target
 */
function reveal(box, target) {
  box.scrollTop = target instanceof HTMLElement ? target.offsetTop - box.clientHeight / 4 : 0;
}

function goBack() {
  const place = trail.pop();
  if (!place) return;
  showItem(place.item);
  const marker = byId(`marker-${place.part}`);
  reveal(byId("after"), marker);
  marker.focus({ preventScroll: true });
}

function openOrExplain() {
  openSession().catch((error) => notify("problem", `This session could not be opened: ${error}`));
}

function findSessions() {
  const words = find("find", HTMLInputElement).value.toLowerCase();
  sessionPicker.replaceChildren(...sessionOptions.filter((option) => option.text.toLowerCase().includes(words)));
  sessionPicker.selectedIndex = 0;
  openOrExplain();
}

byId("find-label").hidden = sessionOptions.length < 10;
byId("find").addEventListener("input", findSessions);
byId("back").addEventListener("click", goBack);
sessionPicker.addEventListener("change", openOrExplain);
contextPicker.addEventListener("change", openContext);
onlyChanged.addEventListener("change", listItems);
narrowScreen.addEventListener("change", drawChart);
openOrExplain();
