// Zooming, dragging, and explaining a workload without drawing the graph again.

import { swap } from "./app.js";

const SMALLEST_AT_FIRST = 0.75;
const MANY_EDGES = 150;
const frame = () => document.getElementById("picture");
const picture = () => frame()?.querySelector("svg");

function zoom(scale) {
  const { width, height } = picture().viewBox.baseVal;
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = frame();
  const change = (width * scale) / picture().width.baseVal.value;
  picture().setAttribute("width", width * scale);
  picture().setAttribute("height", height * scale);
  frame().scrollTo(
    (scrollLeft + clientWidth / 2) * change - clientWidth / 2,
    (scrollTop + clientHeight / 2) * change - clientHeight / 2,
  );
}

function fitting() {
  const { width, height } = picture().viewBox.baseVal;
  return Math.min(1, (frame().clientWidth - 2) / width, (frame().clientHeight - 2) / height);
}

function reveal(box) {
  const [outer, inner] = [frame(), box].map((each) => each.getBoundingClientRect());
  if (inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom) {
    frame().scrollBy(inner.left - outer.left - outer.width / 3, inner.top - outer.top - outer.height / 2);
  }
}

function mark() {
  const id = document.querySelector("[data-workload]")?.dataset.workload;
  const box = id && document.getElementById(`w-${id}`);
  frame()?.querySelectorAll(".current").forEach((each) => each.classList.remove("current"));
  if (!box) return null;
  // An edge's title is "upstream -> downstream", and perhaps the table after a comma.
  const edges = [...frame().querySelectorAll("path")].filter((path) =>
    path.textContent.split(",")[0].split(" -> ").includes(id),
  );
  [box, ...edges].forEach((each) => each.classList.add("current"));
  reveal(box);
  return box;
}

function arrange() {
  if (!picture()) return;
  frame().classList.toggle("dense", frame().querySelectorAll("path").length > MANY_EDGES);
  zoom(Math.min(Math.max((frame().clientWidth - 20) / picture().viewBox.baseVal.width, SMALLEST_AT_FIRST), 1));
  frame().scrollTo(0, 0);
  const first = mark() ?? frame().querySelector(".matched, .reached");
  if (first) reveal(first);
}

async function explain(url) {
  if (!(await swap("why", url))) return;
  history.pushState(null, "", url);
  mark();
  document.getElementById("why").focus({ preventScroll: true });
}

addEventListener("click", (event) => {
  const factor = event.target.dataset?.zoom;
  if (factor) {
    const now = picture().width.baseVal.value / picture().viewBox.baseVal.width;
    return zoom(factor === "fit" ? fitting() : Math.min(Math.max(now * factor, fitting()), 2));
  }
  const link = event.target.closest("#selection a");
  const url = link && new URL(link.getAttribute("href"), location);
  if (url?.pathname === location.pathname && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    explain(url);
  }
});

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-find]")) return;
  event.preventDefault();
  const url = new URL(location);
  url.searchParams.set("workload", event.target.workload.value.trim());
  explain(url);
});

addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse" && event.target.closest("#picture svg")) {
    frame().scrollBy(-event.movementX, -event.movementY);
  }
});

addEventListener("popstate", () => location.hash || location.reload());
addEventListener("swapped", (event) => event.target.id === "selection" && arrange());
arrange();
