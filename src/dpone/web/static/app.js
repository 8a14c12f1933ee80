// What every page has. Only the editor needs a script; elsewhere one saves loading the whole page.

const PATIENCE = 60;
export const PAUSE = 250;

/** Asks the server. A failure to reach it becomes an answer like any other failure. */
export async function ask(url, { part = "", body, seconds = PATIENCE } = {}) {
  const headers = { "dpone-part": part, ...(body && { "content-type": "application/json" }) };
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  try {
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(seconds * 1000), ...sent });
    return { ok: response.ok, text: await response.text() };
  } catch (error) {
    const cause = error.name === "TimeoutError" ? "gave no answer in time" : "cannot be reached";
    return { ok: false, text: `<div class="note fail"><strong>The server ${cause}.</strong> Try again.</div>` };
  }
}

let turn = 0;

/** Fills the element with that id from the page at `url`, unless a later call overtakes this one. */
export async function swap(id, url) {
  const mine = ++turn;
  document.getElementById(id).ariaBusy = "true";
  const { text } = await ask(url, { part: id });
  if (mine !== turn) return false;
  const answer = new DOMParser().parseFromString(text, "text/html");
  const element = document.getElementById(id);
  element.replaceChildren(...(answer.getElementById(id) ?? answer.body).childNodes);
  document.querySelectorAll("[aria-busy]").forEach((each) => each.removeAttribute("aria-busy"));
  element.dispatchEvent(new Event("swapped", { bubbles: true }));
  return true;
}

for (const form of document.querySelectorAll("form[data-live]")) {
  let timer;
  const update = async () => {
    clearTimeout(timer);
    const url = new URL(location.pathname, location);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    if (await swap(form.dataset.live, url)) history.replaceState(null, "", url);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    update();
  });
}

// One at a time, because each is a query of a warehouse.
async function loadCells() {
  for (let cell; (cell = document.querySelector("[data-load]")); ) {
    const url = cell.dataset.load;
    delete cell.dataset.load;
    const { ok, text } = await ask(url);
    cell.innerHTML = text;
    if (!ok) Object.assign(cell, { title: cell.textContent.trim(), textContent: "unknown" });
  }
}
loadCells();
addEventListener("swapped", loadCells);

for (const form of document.querySelectorAll("form[data-ticks]")) {
  const boxes = [...form.querySelectorAll("[name=id]")];
  const update = (event) => {
    if (event?.target.matches?.("[data-tick-all]")) boxes.forEach((box) => (box.checked = event.target.checked));
    const none = !boxes.some((box) => box.checked);
    form.querySelectorAll("[data-needs-tick]").forEach((button) => (button.disabled = none));
  };
  form.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
}

addEventListener("keydown", (event) => {
  const search = document.querySelector("[data-hotkey]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});
