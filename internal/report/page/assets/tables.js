// Sorts the tables, and follows their rows.

import { currentView, go, onLink } from "./address.js";

/** Each table's rows, in the order that the report gave them. */
const tableRows = new Map([...document.querySelectorAll("table")].map((table) => [table, [...(table.tBodies[0]?.rows ?? [])]]));

/** @param {string} [sort] as in a view */
export function sortTables(sort = "") {
  for (const [table, rows] of tableRows) {
    const order = sort.split(" ").find((order) => order.startsWith(`${table.dataset.name}.`)) ?? "";
    if (order === (table.dataset.order ?? "")) continue;
    table.dataset.order = order;
    const [column, direction] = order.split(".").slice(-2);
    for (const heading of table.tHead?.rows[0]?.cells ?? []) {
      heading.ariaSort = order && heading.cellIndex === Number(column) ? (direction ?? null) : null;
    }
    const sorted = order ? rows.toSorted(byColumn(Number(column), direction === "descending" ? -1 : 1)) : rows;
    table.tBodies[0]?.replaceChildren(...sorted);
  }
}

/**
 * Compares cells by their first number, as in "≤ 3.5%" or "-$1,200". Those with none come last.
 * @param {number} column
 * @param {number} sign
 * @returns {(a: HTMLTableRowElement, b: HTMLTableRowElement) => number}
 */
function byColumn(column, sign) {
  /** @param {string} text */
  const numberIn = (text) => Number(text.replace(/[$,]/g, "").match(/-?\d+(\.\d+)?/)?.[0]);
  return (a, b) => {
    const [first = "", second = ""] = [a, b].map((row) => row.cells[column]?.textContent?.trim());
    const [x, y] = [numberIn(first), numberIn(second)];
    if (column === 0 || (Number.isNaN(x) && Number.isNaN(y))) return sign * first.localeCompare(second, "en", { numeric: true });
    if (Number.isNaN(x) || Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
    return sign * (x - y);
  };
}

/**
 * Numbers sort from the largest first, and names from A. A second click turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : heading.cellIndex > 0;
  const order = `${table.dataset.name}.${heading.cellIndex}.${descends ? "descending" : "ascending"}`;
  const others = (currentView().sort ?? "").split(" ").filter((other) => other && other !== table.dataset.order);
  go({ ...currentView(), sort: [...others, order].join(" ") }, { replace: true });
}

export function watchTables() {
  for (const table of tableRows.keys()) {
    onLink(table, (view) => go({ ...view, sort: currentView().sort }, { by: "link" }));
    for (const heading of table.tHead?.rows[0]?.cells ?? []) {
      heading.querySelector("button")?.addEventListener("click", () => sortBy(table, heading));
    }
  }
}
