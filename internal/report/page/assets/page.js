// @ts-check
// Tool text reaches the page only as text nodes.

/**
 * @typedef {{wide: string, narrow: string, caption: string, compactions: boolean, budget: boolean}} Chart
 * @typedef {{label: string, result: boolean, before: number, after: number, remark: string}} Item
 * @typedef {{name: string, chart: Chart | null, items: Item[]}} Outline
 * @typedef {{text: string, marker?: string, source?: number}} Part
 * @typedef {{parts: Part[] | null, original?: string, note?: string, notice?: string}} ItemText
 * @typedef {{item: number, part: number}} Place
 */

/** The classes for the colours that chart.go paints with, in its order. */
const PAINTS = ["", "none", "text", "grid", "budget", "without", "with", "compaction"];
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
  byId("has-compactions").hidden = !chart?.compactions;
  byId("has-budget").hidden = !chart?.budget;
  // The page's policy allows no style attribute.
  const svg = (narrowScreen.matches ? chart?.narrow : chart?.wide)?.replace(
    / style="([^"]*)"/g,
    (_, style) => ` class="${PAINTS[Number(/rgb\((\d),0,0\)/.exec(style)?.[1] ?? 0)]}"`,
  );
  byId("chart").replaceChildren(svg ? new DOMParser().parseFromString(svg, "image/svg+xml").documentElement : "");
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
