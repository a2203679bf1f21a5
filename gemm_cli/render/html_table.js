// The sortable table. Only a screenful of rows is ever drawn, so a long sweep stays quick.
"use strict";
const STEP = 100;
const FAULTS = ["failed", "crashed", "timeout"];
const { columns, rows } = JSON.parse(document.getElementById("data").textContent);
const [table, filter, count, more] = ["rows", "filter", "count", "more"].map((id) =>
  document.getElementById(id));

const isBlank = (value) => value === null || value === "" || value === false;
const shown = columns.map((_, column) => column).filter((column) =>
  rows.some((row) => !isBlank(row[column])));
const numeric = columns.map((_, column) => rows.some((row) => typeof row[column] === "number"));
const collator = new Intl.Collator("en", { numeric: true });
let matching = rows;
let limit = STEP;

function text(value, column) {
  if (isBlank(value)) return "";
  if (value === true) return columns[column];
  if (typeof value !== "number") return value;
  if (columns[column] === "error") return value ? value.toExponential(1) : "0";
  if (columns[column] === "speed-up") return value.toFixed(2) + "×";
  if (["m", "n", "k"].includes(columns[column])) return String(value);
  return value >= 1000 ? value.toFixed(0) : value.toPrecision(4);
}

function draw() {
  table.tBodies[0].replaceChildren();
  for (const row of matching.slice(0, limit)) {
    const line = table.tBodies[0].insertRow();
    for (const column of shown) {
      const cell = line.insertCell();
      cell.textContent = text(row[column], column);
      cell.classList.toggle("number", numeric[column]);
      cell.classList.toggle("bad", columns[column] === "status" && FAULTS.includes(row[column]));
    }
  }
  count.textContent = `${Math.min(limit, matching.length)} of ${matching.length} rows`;
  more.hidden = limit >= matching.length;
}

// Every word must start a word of the row: "gemm" does not find sgemm.
function select() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = rows.filter((row) => words.every((word) => {
    row.words ??= " " + row.map(text).join(" ").toLowerCase();
    return row.words.includes(" " + word);
  }));
  limit = STEP;
  draw();
}

// Blank cells go last either way.
function sortBy(column, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const number = (value) => (value === "inf" ? Number.MAX_VALUE : value);
  const order = numeric[column] ? (a, b) => number(a) - number(b) : collator.compare;
  rows.sort((first, second) => {
    const [a, b] = [first[column], second[column]];
    return a === b ? 0 : isBlank(a) - isBlank(b) || sign * order(a, b);
  });
  select();
}

for (const column of shown) {
  const heading = table.tHead.rows[0].appendChild(document.createElement("th"));
  heading.classList.toggle("number", numeric[column]);
  heading.appendChild(document.createElement("button")).textContent = columns[column];
  heading.addEventListener("click", () => sortBy(column, heading));
}
filter.addEventListener("input", select);
more.addEventListener("click", () => {
  limit *= 2;
  draw();
});
draw();
