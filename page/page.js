// Sends each form to the server, and puts the markup that comes back in its place.
"use strict";

const token = new URLSearchParams(location.search).get("token");
const [question, completions, after, cancel, status, answers] =
  ["question", "completions", "after", "cancel", "status", "answers"]
    .map(id => document.getElementById(id));
const SLOW = 400, PAUSE = 80, POLL = 1000;  // In milliseconds.

function address(path) {
  const url = new URL(path, location);
  url.searchParams.set("token", token);
  return url;
}

async function send(path, options) {
  const response = await fetch(address(path), options).catch(() => {
    throw new Error("progsmith has stopped. Open the file again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function post(action, fields) {
  return (await send(action, {method: "POST", body: new URLSearchParams(fields)})).json();
}

function say(text, isFault = false) {
  status.textContent = text;
  status.className = isFault ? "caution" : "";
}

function show(parts) {
  for (const markup of parts) {
    const holder = document.createElement("template");
    holder.innerHTML = markup;  // The server has escaped all of the data's text.
    const part = holder.content.firstElementChild, old = document.getElementById(part.id);
    const hadFocus = old?.contains(document.activeElement);
    const pressed = document.activeElement.textContent;
    old ? old.replaceWith(part) : answers.prepend(part);
    const buttons = [...part.querySelectorAll("button")];
    if (hadFocus) (buttons.find(b => b.checkVisibility() && b.textContent == pressed) ?? part).focus();
    if (!old || (hadFocus && part.matches("article"))) part.scrollIntoView({block: "nearest"});
  }
}

// Working

let isWorking = false;

async function work(job) {
  if (isWorking) return;
  isWorking = true;
  say("");
  const slow = setTimeout(() => { say("Working…"); cancel.hidden = false; }, SLOW);
  try {
    say(await job() ?? "");
  } catch (error) {
    say(error.message, true);
  } finally {
    clearTimeout(slow);
    if (document.activeElement == cancel) question.focus();
    isWorking = false;
    cancel.hidden = true;
  }
}

document.addEventListener("submit", event => {
  event.preventDefault();
  const form = event.target, fields = new FormData(form);
  offer([]);
  work(async () => {
    const reply = await post(form.dataset.action, fields);
    if (reply.card) after.value = reply.card;
    if (form.id == "ask" && question.value == fields.get("question")) question.value = "";
    show(reply.parts);
    if (form.closest("#examples")) question.focus();
    document.getElementById("examples").hidden = answers.childElementCount > 0;
    return reply.news;
  });
});

document.addEventListener("toggle", ({target}) => {
  if (!target.open || !target.dataset.correcting || target.querySelector("form")) return;
  post("correcting", {card: target.dataset.correcting})
    .then(reply => show(reply.parts), error => say(error.message, true));
}, true);

document.addEventListener("click", event => {
  const link = event.target.closest("a[download]:not([href^=blob])");
  if (link) {
    event.preventDefault();
    work(() => download(link.getAttribute("href")));
  } else if (event.target.dataset.follows) {
    after.value = event.target.dataset.follows;
    question.value = "… ";
    question.focus();
  }
});

// A plain link would save an error's text as if it were the file.
async function download(path) {
  const response = await send(path), link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60 * POLL);
}

const stop = () => post("cancel").catch(error => say(error.message, true));
cancel.addEventListener("click", stop);

document.addEventListener("keydown", event => {
  if (event.key == "Escape" && !cancel.hidden) stop();
  if (event.key == "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    question.focus();
  }
});

setInterval(() => {
  if (document.querySelector("#teaching progress"))
    post("progress").then(reply => show(reply.parts), error => say(error.message, true));
}, POLL);

// Completing

let pause, chosen = -1;

function offer(found) {
  clearTimeout(pause);
  completions.replaceChildren(...found.map(([text, whole], at) => {
    const option = Object.assign(document.createElement("li"), {id: `completion-${at}`});
    Object.assign(option, {textContent: text, role: "option"}).dataset.whole = whole;
    return option;
  }));
  completions.hidden = !found.length;
  question.ariaExpanded = String(found.length > 0);
  choose(-1);
}

function choose(at) {
  chosen = at;
  for (const option of completions.children) option.ariaSelected = String(option.id == `completion-${at}`);
  question.setAttribute("aria-activedescendant", at < 0 ? "" : `completion-${at}`);
}

function accept(option) {
  question.value = `${option.dataset.whole} `;
  offer([]);
}

question.addEventListener("input", () => {
  const typed = question.value;
  offer([]);
  pause = setTimeout(async () => {
    const found = await post("complete", {question: typed}).catch(() => []);
    if (question.value == typed && !isWorking && document.activeElement == question) offer(found);
  }, PAUSE);
});

question.addEventListener("keydown", event => {
  const count = completions.childElementCount, step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (!count) return;
  if (step) choose(chosen < 0 && step < 0 ? count - 1 : (chosen + step + count) % count);
  else if (event.key == "Escape") offer([]);
  else if (event.key == "Enter" && chosen >= 0) accept(completions.children[chosen]);
  else if (event.key == "Tab" && !event.shiftKey) accept(completions.children[Math.max(chosen, 0)]);
  else return;
  event.preventDefault();
});

question.addEventListener("blur", () => offer([]));
completions.addEventListener("mousedown", event => {
  event.preventDefault();
  if (event.target.dataset.whole) accept(event.target);
});
