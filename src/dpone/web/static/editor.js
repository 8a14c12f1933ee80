// The YAML is the draft. The form sends one change at a time, and the server sends the new text back.

import { ask, PAUSE } from "./app.js";

const [editor, form, yaml, verdict, live, dialog] = ["editor", "form", "yaml", "verdict", "live", "review"].map(
  (id) => document.getElementById(id),
);
const { url, name, base } = editor.dataset;
let saved = yaml.value;
let queue = Promise.resolve();
let pending = null;

const unsaved = () => yaml.value !== saved || pending !== null;
const showUnsaved = () => (document.getElementById("unsaved").hidden = yaml.value === saved);

/** Each request needs the text that the one before it gave. */
function inTurn(work) {
  flush();
  return (queue = queue.then(work).catch(reportError));
}

function flush() {
  const now = pending;
  pending = null;
  clearTimeout(now?.timer);
  if (now) inTurn(now.work);
}

function soon(source, work) {
  if (pending?.source !== source) flush();
  clearTimeout(pending?.timer);
  pending = { source, work, timer: setTimeout(flush, PAUSE) };
}

const places = (root) => [...root.querySelectorAll("[data-keys]")].map((each) => each.dataset.keys).sort().join();
const isOpen = (fold) => (fold.matches("details") ? fold.open : !fold.hidden);

function unfold(fold, open) {
  if (fold.matches("details")) return (fold.open = open);
  fold.hidden = !open;
  fold.parentNode.querySelector("[data-do=unfold]").ariaExpanded = open;
}

/** While someone types in the form it stays as it is, unless its places have moved. */
function redraw(answer, { always }) {
  yaml.value = answer.yaml;
  verdict.innerHTML = answer.verdict;
  showUnsaved();
  const next = document.createElement("div");
  next.innerHTML = answer.form;
  if (!always && places(next) === places(form)) return;
  const open = new Set([...form.querySelectorAll("[data-fold]")].filter(isOpen).map((each) => each.dataset.fold));
  form.replaceChildren(...next.childNodes);
  form.querySelectorAll("[data-fold]").forEach((each) => unfold(each, open.has(each.dataset.fold)));
}

async function change(edit) {
  const before = yaml.value;
  const { ok, text } = await ask(`${url}/change`, { body: { yaml: before, ...edit } });
  // Typing in the YAML meanwhile wins, and redraws in its own turn.
  if (yaml.value !== before) return;
  if (ok) redraw(JSON.parse(text), { always: edit.action !== "set" });
  else verdict.innerHTML = text;
}

yaml.addEventListener("input", () => {
  showUnsaved();
  soon(yaml, () => change({}));
});

for (const type of ["input", "change"]) {
  form.addEventListener(type, ({ target }) => {
    const { keys, kind } = target.dataset;
    const text = kind === "flag" ? String(target.checked) : target.value;
    // Emptying a field removes its key, which should not happen on the way to another value.
    if (!kind || (type === "input" && !text.trim())) return;
    target.closest("[data-part]")?.querySelector(".outcome").replaceChildren();
    soon(target, () => target.isConnected && change({ action: "set", keys: JSON.parse(keys), kind, text }));
  });
}

function where() {
  return live.reportValidity() && Object.fromEntries(new FormData(live));
}

/** For what may take a while: a query does not hold up the edits that follow it. */
async function query(path, button, outcome, more) {
  const settings = where();
  if (!settings || button.ariaDisabled) return null;
  button.ariaDisabled = "true";
  outcome.innerHTML = '<p class="muted">Running…</p>';
  await inTurn(() => {});
  const body = { yaml: yaml.value, ...settings, ...more };
  const answer = await ask(`${url}/${path}`, { body, seconds: 3 * settings.seconds + 30 });
  button.ariaDisabled = null;
  outcome.innerHTML = answer.ok && path === "start" ? "" : answer.text;
  return answer;
}

const outcomeOf = (button) => button.closest("[data-part], .card").querySelector(".outcome");

async function add(button, text, list) {
  const keys = JSON.parse(button.dataset.keys);
  await inTurn(() => change({ action: button.dataset.do, keys, text }));
  const start = JSON.stringify([...keys, list]).slice(0, -1);
  const own = [...form.querySelectorAll("[data-part]")].filter((each) => {
    const place = JSON.parse(each.dataset.part);
    return place.length === keys.length + 2 && JSON.stringify(place).startsWith(start);
  });
  own.at(-1)?.querySelector("[data-kind]").focus();
}

const actions = {
  add_column: (button) => add(button, "", "properties"),
  add_rule: (button) => add(button, button.parentNode.querySelector("select").value, "quality"),
  async remove(button) {
    const index = [...form.querySelectorAll("[data-do]")].indexOf(button);
    // A second click would remove whatever has moved into this place.
    await inTurn(() => button.isConnected && change({ action: "remove", keys: JSON.parse(button.dataset.keys) }));
    const left = [...form.querySelectorAll("[data-do]")];
    (left[index - 1] ?? left.at(-1))?.focus();
  },
  unfold(button) {
    const fold = button.closest("[data-part]").querySelector("[data-fold]");
    unfold(fold, !isOpen(fold));
  },
  test: (button) => query("test", button, outcomeOf(button), { keys: JSON.parse(button.dataset.keys) }),
  download: () =>
    inTurn(() => {
      const id = name || form.querySelector("[data-keys='[\"id\"]']")?.value || "contract";
      const href = URL.createObjectURL(new Blob([yaml.value], { type: "application/yaml" }));
      Object.assign(document.createElement("a"), { href, download: `${id}.yaml` }).click();
      saved = yaml.value;
      showUnsaved();
    }),
  review: () =>
    inTurn(async () => {
      const { ok, text } = await ask(`${url}/review`, { body: { yaml: yaml.value, name, base } });
      const close = '<form method="dialog" class="toolbar"><button>Back to the draft</button></form>';
      dialog.firstElementChild.innerHTML = ok ? text : `<h2>It cannot be published yet</h2>${text}${close}`;
      dialog.showModal();
    }),
};

editor.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do], [data-line]");
  if (button?.dataset.do) return actions[button.dataset.do](button);
  if (!button) return;
  const lines = yaml.value.split("\n");
  const start = lines.slice(0, button.dataset.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  dialog.close();
  yaml.focus();
  yaml.setSelectionRange(start, start + (lines[button.dataset.line - 1]?.length ?? 0));
  yaml.scrollTop = (yaml.scrollHeight * button.dataset.line) / lines.length - yaml.clientHeight / 2;
});

dialog.addEventListener("submit", async (event) => {
  const { target: review, submitter } = event;
  if (submitter?.value !== "publish") return;
  event.preventDefault();
  submitter.disabled = true;
  const body = { yaml: yaml.value, ...review.dataset, breaking: Boolean(review.breaking?.checked) };
  const { ok, text } = await ask(`${url}/publish`, { body });
  submitter.disabled = ok;
  if (!ok) return (review.querySelector(".outcome").innerHTML = text);
  saved = yaml.value;
  location.assign(JSON.parse(text).next);
});

document.getElementById("start")?.addEventListener("submit", async (event) => {
  const { target: start, submitter } = event;
  event.preventDefault();
  if (unsaved() && !confirm("Replace the draft? Its changes will be lost.")) return;
  const more = { table: start.table.value, profile: Boolean(submitter.value), with_values: start.with_values.checked };
  const before = yaml.value;
  const answer = await query("start", submitter, outcomeOf(submitter), more);
  if (answer?.ok && (yaml.value === before || confirm("Replace what you have typed meanwhile?"))) {
    redraw(JSON.parse(answer.text), { always: true });
  }
});

live.addEventListener("submit", (event) => event.preventDefault());
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
