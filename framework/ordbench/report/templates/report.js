"use strict";

// A table that is too wide puts deviations under means, then takes smaller type, and then scrolls.
function markWide() {
  for (const box of document.querySelectorAll(".scroll")) {
    box.classList.remove("fits", "tight", "small", "wide");
    const fits = () => box.scrollWidth <= box.clientWidth + 1;
    for (const step of ["tight", "small"]) if (!fits()) box.classList.add(step);
    if (!fits()) box.classList.remove("small");
    box.classList.add(fits() ? "fits" : "wide");
    box.style.setProperty("--first", `${box.querySelector("th")?.offsetWidth}px`);
  }
}

function showMetric(metric) {
  for (const section of document.querySelectorAll("section[data-metric]")) {
    section.classList.toggle("unchosen", metric !== "" && section.dataset.metric !== metric);
    section.classList.toggle("chosen", section.dataset.metric === metric);
  }
  markWide();
}

// Cells with no number, such as "failed", stay last in both directions.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  const number = (row) => parseFloat(text(row).replace(/[,>]/g, "").replace("<1%", "0"));
  const order = heading.classList.contains("words")
    ? (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true })
    : (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
  body.append(...[...body.rows].sort(order));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll(".scroll th")) {
  const button = document.createElement("button");
  button.title = "Sort";
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}

const chooser = document.querySelector("#chooser select");
if (chooser) {
  chooser.parentElement.hidden = false;
  chooser.addEventListener("change", () => showMetric(chooser.value));
  showMetric(chooser.value);
}
addEventListener("load", markWide);
addEventListener("resize", markWide);
