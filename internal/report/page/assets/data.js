// What Go packs into the page. Offsets count in UTF-16 units, as strings here do.

/**
 * @typedef {{value: number, label: string}} GridLine
 * @typedef {{call: number, without: number, with: number, afterLoss: boolean, drop?: string}} Point
 * @typedef {{points: Point[], grid: GridLine[], budget: number, caption: string}} Chart
 * @typedef {{date: string, cost: number, least: boolean, over: boolean, words: string[]}} Day
 * @typedef {{days: Day[], grid: GridLine[], budget: number}} DayChart
 * @typedef {{label: string, listed: boolean, before: number, after: number, remark: string, groups?: string[]}} Item
 * @typedef {{name: string, chart: Chart | null, items: Item[]}} Outline
 * @typedef {{start: number, end: number, kind: string}} Mark
 * @typedef {{title: string, text: string, marks: Mark[]}} Pane
 * @typedef {{gap?: boolean, source?: number, span?: [number, number], text?: string, notice?: string}} Lead
 * @typedef {{before?: Pane, after?: Pane, leads?: Lead[], notice?: string}} ItemText
 * @typedef {{outlines: Outline[] | null, texts: ItemText[][] | null}} Session Either is null if it was left out.
 * @typedef {{items: Item[], texts: ItemText[] | undefined}} Context
 */

/** @type {{index: number, session: Promise<Session>} | undefined} */
let unpacked;

/**
 * Keeps only the latest session in memory.
 * @param {number} index
 */
export function sessionAt(index) {
  if (unpacked?.index !== index) {
    const parts = Promise.all([unpack("outline", index), unpack("text", index)]);
    unpacked = { index, session: parts.then(([outlines, texts]) => ({ outlines, texts })) };
  }
  return unpacked.session;
}

/**
 * @param {string} kind
 * @param {number} index
 */
async function unpack(kind, index) {
  const holder = document.querySelectorAll(`template.${kind}`)[index];
  const binary = holder instanceof HTMLTemplateElement ? atob(holder.content.textContent ?? "") : "";
  if (!binary) return null;
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
