// The server holds the rules and renders every part. This sends actions, one at a time.
import { redraw } from "./redraw.js";

const $ = (selector) => document.querySelector(selector);
const { question, csrfHeader, csrfToken, role } = document.body.dataset;
const [work, markForm, score, comment] = ["#work", "#mark", "#score", "#comment"].map($);
const FIELDS = "input, textarea";

// Undo belongs to a tab. Its name is stored only between two loads, so a copy gets another.
const load = Math.random().toString(36).slice(2);
const tab = sessionStorage.pgmlabTab ?? load;
delete sessionStorage.pgmlabTab;

const drafts = new Set(); // fields that hold text which is not on its way to the server
const reusable = []; // only ever grows, so that a comment keeps its key
let shown = { answer: location.hash.slice(1), comment: "" };
let commentBefore = ""; // what the field held when the typing began
let queue = Promise.resolve();
let pending = 0;
let lastMove = null; // while it is on its way
let refusal = null; // until the marker deals with it, nothing else is sent
let pressed = null; // the pointer event on a button that is still down

// Sending

function post(request) {
  return fetch(location.pathname, {
    method: "POST",
    headers: { "Content-Type": "application/json", [csrfHeader]: csrfToken },
    body: JSON.stringify({ question, tab, load, ...request }),
    keepalive: request.do === "leave",
  });
}

// A job's `request` is made at its turn, so keys pressed ahead of the server act on the right
// answer. `typed` is the text that it took from fields.
function enqueue(job) {
  const moveBefore = lastMove;
  if (job.moves) lastMove = job;
  document.body.ariaBusy = Boolean(++pending);
  queue = queue.then(async () => {
    if (!refusal && job.isOnAnswer && moveBefore?.wentNowhere) {
      refuse("There was no other answer to go to.").hasLeft = true;
    }
    if (refusal) setAside(job);
    else await send(job);
    if (lastMove === job) lastMove = null;
    document.body.ariaBusy = Boolean(--pending);
    if (!pending) fillFields();
    showRefusal();
  });
}

async function send(job) {
  const { answer, seen } = shown;
  const request = job.request();
  if (!request) return;
  $("#message").textContent = "";
  const reply = await post({ answer, seen, work: shown.work, ...request }).then(
    (response) => response.json().catch(() => ({})),
    () => ({ message: "The server cannot be reached. Is it still running?" }),
  );
  if (reply.parts) show(reply);
  job.wentNowhere = request.move && reply.answer === answer;
  if (reply.parts && !reply.refused) {
    $("#message").textContent = reply.message;
    return;
  }
  const why = reply.message ?? "The server refused. Sign in again in another tab, and reload.";
  refuse(request.do === "show" ? why : `Not saved: ${job.name}. ${why}`);
  Object.assign(refusal, { form: job.form, hasLeft: shown.answer !== answer });
  keepText(job);
}

// Refusals

function refuse(message) {
  return (refusal ??= { message, forms: new Set(), quoted: [], ignored: 0 });
}

// It was meant for a page that no longer holds.
function setAside(job) {
  if (job.typed) keepText(job);
  else refusal.ignored += 1;
  refusal.hasLeft ||= job.moves;
}

// Back into its field or, if it cannot go there, into the notice.
function keepText({ typed = [], before }) {
  for (const [field, text] of typed) {
    if (!field.isConnected || drafts.has(field) || (refusal.hasLeft && field.form === markForm)) {
      if (text) refusal.quoted.push(text);
      continue;
    }
    field.value = text;
    drafts.add(field);
    refusal.forms.add(field.form);
    if (field === comment) commentBefore = before;
  }
}

function showRefusal() {
  $("#refusal").hidden = !refusal;
  if (!refusal) return;
  if (draftsIn(markForm).length) refusal.forms.add(markForm); // maybe meant for another answer
  const ignored = refusal.ignored ? [`Keys and clicks ignored since: ${refusal.ignored}.`] : [];
  const quoted = refusal.quoted.map((text) => `You wrote: ${text}`);
  $("#why").textContent = [refusal.message, ...ignored, ...quoted].join("\n");
  $("#again").hidden = !refusal.forms.size;
  $("#dismiss span").textContent = refusal.forms.size ? "Discard what I typed" : "Dismiss";
}

function resolveRefusal(isToBeSaved) {
  const { forms } = refusal;
  refusal = null;
  if (isToBeSaved) forms.forEach(save);
  else for (const field of drafts) if (forms.has(field.form)) drafts.delete(field);
  if (!pending) fillFields();
  showRefusal();
}

// Showing

function show(reply) {
  const focused = document.activeElement;
  // The button may move away from under the pointer.
  if (pressed?.target.isConnected) pressed.target.setPointerCapture(pressed.pointerId);
  const { work: html, ...parts } = reply.parts;
  for (const [id, part] of Object.entries(parts)) redraw($(`#${id}`), part);
  if (html) {
    work.innerHTML = html;
    work.scrollTop = 0;
  }
  shown = reply;
  history.replaceState(null, "", `?question=${encodeURIComponent(question)}#${reply.answer ?? ""}`);
  reusable.push(...reply.reusable.filter((text) => !reusable.includes(text)));
  redraw($("#reusable"), reusable.map(reuseButton).join(""));
  for (const field of new Set([...drafts, focused])) {
    if (field.isConnected || !field.matches(FIELDS)) continue;
    refuse("Someone else has dealt with what you were typing in.");
    if (drafts.delete(field)) refusal.quoted.push(field.value);
  }
}

function reuseButton(text, index) {
  if (!shown.reusable.includes(text)) return "";
  const button = Object.assign(document.createElement("button"), { id: `reuse-${index}` });
  if (index < 9) {
    button.dataset.key = `Shift${index + 1}`;
    button.innerHTML = `<kbd>Shift ${index + 1}</kbd>`;
  }
  button.append(text);
  Object.assign(button.dataset, { do: "reuse", comment: text });
  button.ariaPressed = shown.used.includes(text);
  return button.outerHTML;
}

function fillFields() {
  [score.defaultValue, comment.defaultValue] = [shown.score ?? "", shown.comment];
  if (!drafts.has(comment)) commentBefore = shown.comment;
  for (const field of document.querySelectorAll(FIELDS)) {
    if (drafts.has(field) || field.value === field.defaultValue) continue;
    field.value = field.defaultValue;
    if (field === document.activeElement && field.inputMode) field.select();
  }
}

// Fields

const draftsIn = (form) => [...form.elements].filter((field) => drafts.has(field));

function save(form) {
  if (refusal) {
    // Correcting what was refused deals with it, unless more has been lost since.
    const isAll = !refusal.ignored && !refusal.quoted.length;
    if (isAll && refusal.edited && refusal.form === form) resolveRefusal(true);
    return;
  }
  const typed = new Map(draftsIn(form).map((field) => [field, field.value]));
  const values = Object.fromEntries(new FormData(form));
  const job = { form, name: form.ariaLabel, typed, request: () => ({ ...form.dataset, ...values }) };
  for (const field of typed.keys()) drafts.delete(field);
  if (form.id === "add") form.reset();
  enqueue(form === markForm ? { ...job, ...markJob(typed.has(score)) } : job);
}

function markJob(hasScore) {
  const [before, text, points] = [commentBefore, comment.value.trim(), score.value];
  commentBefore = text;
  function request() {
    // A comment that arrived during the typing is added to, not replaced.
    const added = text.startsWith(before) ? text.slice(before.length).trim() : text;
    const whole = [before, text].includes(shown.comment) ? text : `${shown.comment}\n\n${added}`;
    return { do: hasScore ? "score" : "comment", score: points, comment: whole };
  }
  return { request, before, isOnAnswer: true };
}

function finishTyping(field, isEnter) {
  const { form } = field;
  if (isEnter && field.dataset.then && field.value) return form[field.dataset.then].focus();
  work.focus(); // which saves a form that is saved on leaving
  if (!draftsIn(form).length || "onLeaving" in form.dataset) return;
  if (form !== markForm) return isEnter && save(form);
  if (score.value || shown.score) save(form);
  else $("#message").textContent = "The reason is not saved until you give a score.";
}

// Buttons and their keys

function press(dataset, findButton = () => ({ dataset })) {
  const moves = Boolean(dataset.move || dataset.open || dataset.do === "undo");
  if (moves && draftsIn(markForm).length) save(markForm);
  if (moves && !refusal) score.value = comment.value = commentBefore = "";
  const job = { moves, isOnAnswer: !moves && dataset.do !== "remove" };
  job.request = () => {
    const button = findButton();
    job.name = button?.dataset.name ?? "the comment";
    return button && { ...button.dataset };
  };
  enqueue(job);
}

function activate(button) {
  const { key, view, jump, comment: text } = button.dataset;
  if (jump) $(`#${jump}`).scrollIntoView();
  else if (view === "zoom") work.dataset.zoom = (Number(work.dataset.zoom ?? 0) + 1) % 3;
  else if (view) document.body.classList.toggle(view);
  else if (button.closest("#refusal")) refusal && resolveRefusal(button.id === "again");
  else if (key === "b") refusal ? press({}) : save(button.form);
  else if (text && role === "test") {
    comment.value = text;
    drafts.add(comment);
    finishTyping(comment, false);
  } else press({ ...button.dataset });
}

function keyOf(event) {
  // By position, so that the digits also work on keyboards that need Shift for them.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit) return (event.shiftKey ? "Shift" : "") + digit;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return "CtrlEnter";
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = keyOf(event);
  if (event.isComposing) return;
  if (target.matches(FIELDS)) {
    // It may be empty only because this answer's score has not arrived yet.
    if (target === score && pending && /^(Backspace|Delete)$/.test(key)) drafts.add(score);
    const isEnter = key === "CtrlEnter" || (key === "Enter" && target.matches("input"));
    if (!isEnter && key !== "Escape") return;
    event.preventDefault();
    return finishTyping(target, isEnter);
  }
  if (target.matches("select")) return key === "Escape" && work.focus();
  if (key !== "CtrlEnter" && (event.ctrlKey || event.metaKey || event.altKey)) return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  const find = () => $(`[data-key="${CSS.escape(key)}"]`);
  // These belong to one answer or to the rubric, which may still be on their way.
  const isLate = role === "test" ? /^[01fk]$/.test(key) : /^(Shift)?\d$|^[fk]$/.test(key);
  if (!isLate && !find()) return;
  event.preventDefault();
  if (find()?.matches(FIELDS)) find().focus();
  else if (event.repeat) return;
  else if (isLate) press({}, find);
  else activate(find());
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("button");
  const link = target.closest("a[data-leaves]");
  if (event.detail && target.closest("button, summary")) work.focus(); // so that Enter is ours
  if (button) {
    event.preventDefault();
    if (button.form && !button.dataset.key) save(button.form);
    else activate(button);
  } else if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    leaveFor(link.href);
  } else if (target.matches("#work img")) {
    target.classList.add("turned"); // photographs often arrive sideways
    target.style.rotate = `${(parseInt(target.style.rotate) || 0) + 90}deg`;
  }
});

function leaveFor(address) {
  work.focus();
  queue.then(() => refusal || location.assign(address));
}

document.addEventListener("change", ({ target }) => {
  if (target.id !== "question") return;
  leaveFor(`?question=${encodeURIComponent(target.value)}`);
  target.value = question; // until that page is here, marks go to this one
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches(FIELDS)) return;
  drafts.add(target);
  if (refusal) refusal.edited = true;
  showRefusal();
});

document.addEventListener("focusin", ({ target }) => target.inputMode && target.select());
document.addEventListener("focusout", ({ target }) => {
  const isStillTyping = target === document.activeElement; // only the window lost the focus
  if (drafts.has(target) && !isStillTyping && "onLeaving" in target.form.dataset) save(target.form);
});

document.addEventListener("pointerdown", (event) => {
  pressed = event.target.closest("button") && event;
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (pressed = null));

// The page's life

addEventListener("hashchange", () => press({ do: "show", open: location.hash.slice(1) }));
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("beforeunload", (event) => {
  if (pending || drafts.size || refusal?.quoted.length) event.preventDefault();
});
addEventListener("pagehide", () => {
  sessionStorage.pgmlabTab = tab;
  post({ do: "leave" }).catch(() => {}); // the lease also runs out by itself
});
setInterval(() => post({ do: "stay" }).catch(() => {}), 60_000);

$("#question").value = question;
work.focus();
enqueue({ request: () => ({ do: "show" }) });
