"use strict";
// Sorting, copying and tooltips. The page reads whole without them, and no text is ever parsed as markup.
const VISIBLE_ROWS = 300;

for (const box of document.querySelectorAll(".sortable")) {
  const body = box.querySelector("tbody");
  const filter = box.querySelector("input");
  const headers = [...box.querySelectorAll("th")];
  const rows = [...body.rows].map((node) => ({ node, cells: [...node.cells].map((cell) => cell.textContent) }));
  for (const row of rows) row.text = row.cells.join(" ").toLowerCase();

  const show = () => {
    const words = filter.value.toLowerCase().split(" ");
    const matches = rows.filter((row) => words.every((word) => row.text.includes(word)));
    const shown = matches.slice(0, VISIBLE_ROWS).map((row) => Object.assign(row.node, { hidden: false }));
    body.replaceChildren(...shown);
    box.querySelector("output").textContent =
      `${shown.length} of ${rows.length}` + (matches.length > shown.length ? "; filter or sort to see the rest" : "");
  };

  const sortBy = (header, column) => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = rows.every(({ cells }) => cells[column] === "" || /^-?[\d.]+(x|$)/.test(cells[column]));
    const names = new Intl.Collator("en", { numeric: true });
    const order = numeric ? (a, b) => parseFloat(a) - parseFloat(b) : names.compare;
    // Empty cells go last in both directions.
    rows.sort(({ cells: a }, { cells: b }) => !a[column] - !b[column] || (a[column] && sign * order(a[column], b[column])) || 0);
    show();
  };

  headers.forEach((header, column) => {
    header.tabIndex = 0;
    header.addEventListener("click", () => sortBy(header, column));
    header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header, column));
  });
  filter.addEventListener("input", show);
  show();
}

// A notebook's sandboxed frame is refused navigator.clipboard, but may still copy what is selected.
async function copy(code) {
  getSelection().selectAllChildren(code);
  if (!document.execCommand("copy")) await navigator.clipboard.writeText(code.textContent);
  getSelection().removeAllRanges();
}

for (const block of document.querySelectorAll(".code")) {
  const button = block.appendChild(Object.assign(document.createElement("button"), { textContent: "Copy" }));
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    // Where all copying is refused, the text stays selected.
    button.textContent = await copy(block.querySelector("code")).then(() => "Copied", () => "Selected");
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// The browser's own tooltips come late, are cut short, and never show on a touch screen.
const tip = document.body.appendChild(Object.assign(document.createElement("div"), { className: "tip", hidden: true }));

function tipOf(node) {
  const title = node.matches("circle, rect") ? node.querySelector("title") : null;
  if (title || node.title) node.dataset.tip = title ? title.textContent : node.title;
  title?.remove();
  node.removeAttribute("title");
  return node.dataset.tip;
}

function showTip({ target, clientX, clientY }) {
  const text = target instanceof Element && tipOf(target);
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";  // So that it is measured at its full width.
  const { width, height } = tip.getBoundingClientRect();
  const room = document.documentElement.clientWidth;
  tip.style.left = `${Math.max(8, Math.min(clientX + 12, room - width - 8))}px`;
  tip.style.top = `${clientY + height + 24 < innerHeight ? clientY + 18 : Math.max(0, clientY - height - 12)}px`;
}
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);
addEventListener("scroll", () => (tip.hidden = true));
document.documentElement.addEventListener("mouseleave", () => (tip.hidden = true));

// In a notebook's frame, a link to a section would load the notebook itself.
addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='#']");
  if (!link || location.protocol !== "about:") return;
  event.preventDefault();
  document.querySelector(link.getAttribute("href")).scrollIntoView();
});

// Paper cannot be unfolded. A list of every layer would fill pages, and so stays as the reader left it.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")].filter((part) => !part.querySelector(".sortable"));
  for (const part of unfolded) part.open = true;
});
addEventListener("afterprint", () => unfolded.forEach((part) => (part.open = false)));
