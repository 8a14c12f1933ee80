// The YAML is the draft. The form sends one change at a time, and the server sends the new text back.
// While one side is ahead, the other takes no input: a field names its place by position, which may have moved.

import { ask, PAUSE } from "./app.js";

const [editor, form, yaml, verdict, live, dialog] = ["editor", "form", "yaml", "verdict", "live", "review"].map(
  (id) => document.getElementById(id),
);
const { url, name, base, seen } = editor.dataset;
let saved = yaml.value;
let drawn = yaml.value; // The text that the form stands for.
let reviewed, beforeRemoval, timer;
let queue = Promise.resolve();
const unsent = new Set();

const refused = () => form.querySelectorAll(":invalid");
const unsaved = () => yaml.value !== saved || yaml.readOnly || refused().length > 0;
const showUnsaved = () => (document.getElementById("unsaved").hidden = yaml.value === saved);

/** Each request needs the text that the one before it gave, and all that was typed goes first. */
function inTurn(work = () => {}) {
  clearTimeout(timer);
  return (queue = queue.then(catchUp).then(work).catch(reportError));
}

function soon() {
  clearTimeout(timer);
  timer = setTimeout(inTurn, PAUSE);
}

async function catchUp() {
  if (yaml.value !== drawn) await change({});
  for (const field of unsent) {
    unsent.delete(field);
    const { keys, kind } = field.dataset;
    const text = kind === "flag" ? String(field.checked) : field.value;
    const ok = await change({ action: "set", keys: JSON.parse(keys), kind, text });
    field.setCustomValidity(ok ? "" : `This is not in the draft. ${verdict.textContent.trim()}`);
  }
  form.inert = yaml.value !== drawn;
}

const all = (root, selector) => [...root.querySelectorAll(selector)];
const places = (root) => all(root, "[data-keys]").map((each) => each.dataset.keys).sort().join();
const isOpen = (fold) => (fold.matches("details") ? fold.open : !fold.hidden);

function unfold(fold, open) {
  if (fold.matches("details")) return (fold.open = open);
  fold.hidden = !open;
  fold.parentNode.querySelector("[data-do=unfold]").ariaExpanded = open;
}

/** Whatever is called after a table or a column follows its name. */
function rename(next) {
  const [labels, titles] = [all(next, "[aria-label]").map((each) => each.ariaLabel), all(next, "h2, h3")];
  all(form, "[aria-label]").forEach((each, n) => each.ariaLabel === labels[n] || (each.ariaLabel = labels[n]));
  all(form, "h2, h3").forEach((each, n) => each.isEqualNode(titles[n]) || each.replaceWith(titles[n]));
}

function carry(field) {
  const twin = all(form, "[data-kind]").find((each) => each.dataset.keys === field.dataset.keys);
  if (!twin) return null;
  Object.assign(twin, { value: field.value, checked: field.checked });
  if (field.selectionStart != null) twin.setSelectionRange(field.selectionStart, field.selectionEnd);
  if (unsent.delete(field)) unsent.add(twin);
  return twin;
}

/** While someone types in the form it stays as it is, unless its places have moved. */
function redraw(answer, { always }) {
  yaml.value = answer.yaml;
  drawn = yaml.value;
  verdict.innerHTML = answer.verdict;
  showUnsaved();
  const { content: next } = Object.assign(document.createElement("template"), { innerHTML: answer.form });
  if (!always && places(next) === places(form)) return rename(next);
  const open = new Set(all(form, "[data-fold]").filter(isOpen).map((each) => each.dataset.fold));
  const typing = form.inert ? null : form.querySelector("[data-kind]:focus");
  form.replaceChildren(next);
  all(form, "[data-fold]").forEach((each) => unfold(each, open.has(each.dataset.fold)));
  [...unsent].forEach(carry);
  const twin = typing && carry(typing);
  twin?.closest("details")?.setAttribute("open", "");
  twin?.focus();
}

async function change(edit) {
  const before = yaml.value;
  yaml.readOnly = Boolean(edit.action);
  const { ok, text } = await ask(`${url}/change`, { body: { yaml: before, ...edit } });
  // If the YAML has gone on meanwhile, its own turn comes.
  if (yaml.value === before) {
    if (ok) redraw(JSON.parse(text), { always: edit.action !== "set" });
    else verdict.innerHTML = text;
  }
  yaml.readOnly = unsent.size > 0;
  return ok;
}

yaml.addEventListener("input", () => {
  form.inert = true;
  showUnsaved();
  soon();
});
yaml.addEventListener("blur", () => inTurn());

for (const type of ["input", "change"]) {
  form.addEventListener(type, ({ target }) => {
    // Emptying a field removes its key, which should not happen on the way to another value.
    if (!target.dataset.kind || (type === "change") === Boolean(target.value.trim())) return;
    target.closest("[data-part]")?.querySelector(".outcome").replaceChildren();
    unsent.add(target);
    yaml.readOnly = true;
    if (type === "input") soon();
    else inTurn();
  });
}
form.addEventListener("focusout", () => unsent.size && inTurn());

function where() {
  return live.reportValidity() && Object.fromEntries(new FormData(live));
}

/** For what may take a while: a query does not hold up the edits that follow it. */
async function query(path, button, outcome, more) {
  const settings = where();
  if (!settings || button.ariaDisabled) return null;
  button.ariaDisabled = "true";
  outcome.innerHTML = '<p class="muted">Running…</p>';
  await inTurn();
  const body = { yaml: yaml.value, ...settings, ...more };
  const answer = await ask(`${url}/${path}`, { body, seconds: 3 * settings.seconds + 30 });
  button.ariaDisabled = null;
  outcome.innerHTML = answer.ok && path === "start" ? "" : answer.text;
  return answer;
}

const outcomeOf = (button) => button.closest("[data-part], .card").querySelector(".outcome");

async function add(button, text, list) {
  const keys = JSON.parse(button.dataset.keys);
  const added = await inTurn(() => change({ action: button.dataset.do, keys, text }));
  if (!added || form.contains(document.activeElement)) return;
  const start = JSON.stringify([...keys, list]).slice(0, -1);
  const own = all(form, "[data-part]").filter((each) => {
    const place = JSON.parse(each.dataset.part);
    return place.length === keys.length + 2 && JSON.stringify(place).startsWith(start);
  });
  own.at(-1)?.querySelector("[data-kind]").focus();
}

const actions = {
  add_column: (button) => add(button, "", "properties"),
  add_rule: (button) => add(button, button.parentNode.querySelector("select").value, "quality"),
  async remove(button) {
    const index = all(form, "[data-do]").indexOf(button);
    await inTurn(async () => {
      // A second click would remove whatever has moved into this place.
      if (!button.isConnected || form.inert) return;
      [beforeRemoval, form.inert] = [yaml.value, true];
      const removed = await change({ action: "remove", keys: JSON.parse(button.dataset.keys) });
      if (removed) verdict.prepend(document.getElementById("undo").content.cloneNode(true));
      form.inert = false;
    });
    const left = all(form, "[data-do]");
    (left[index - 1] ?? left.at(-1))?.focus();
  },
  undo: (button) =>
    inTurn(async () => {
      // Any later change takes the button away.
      if (!button.isConnected) return;
      [yaml.value, form.inert] = [beforeRemoval, true];
      await catchUp();
    }),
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
  review() {
    refused().forEach((field) => unsent.add(field));
    inTurn(async () => {
      if (refused().length) return refused()[0].reportValidity();
      reviewed = yaml.value;
      const { ok, text } = await ask(`${url}/review`, { body: { yaml: reviewed, name, base, seen } });
      const close = '<form method="dialog" class="toolbar"><button>Back to the draft</button></form>';
      dialog.firstElementChild.innerHTML = ok ? text : `<h2>It cannot be ${seen ? "saved" : "published"} yet</h2>${text}${close}`;
      dialog.showModal();
    });
  },
};

editor.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-do], [data-line]");
  // The second half of a double click lands on whatever has moved under the pointer.
  if (detail > 1 && button?.dataset.do === "remove") return;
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
  const body = { yaml: reviewed, ...review.dataset, breaking: Boolean(review.breaking?.checked) };
  const { ok, text } = await ask(`${url}/publish`, { body });
  submitter.disabled = ok;
  if (!ok) return (review.querySelector(".outcome").innerHTML = text);
  saved = reviewed;
  location.assign(JSON.parse(text).next);
});

document.getElementById("start")?.addEventListener("submit", async (event) => {
  const { target: start, submitter } = event;
  event.preventDefault();
  if (unsaved() && !confirm("Replace the draft? Its changes will be lost.")) return;
  const more = { table: start.table.value, profile: Boolean(submitter.value), with_values: start.with_values.checked };
  const before = await inTurn(() => yaml.value);
  const answer = await query("start", submitter, outcomeOf(submitter), more);
  await inTurn(() => {
    if (!answer?.ok || (yaml.value !== before && !confirm("Replace what you have typed meanwhile?"))) return;
    form.inert = true; // So that no field is carried over.
    redraw(JSON.parse(answer.text), { always: true });
    form.inert = false;
  });
});

live.addEventListener("submit", (event) => event.preventDefault());
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
