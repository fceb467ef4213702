// The rater's way: consent, the tutorial, the screens, and the end.
import { byId, showNotice } from "./dom.js";
import { fillEnding } from "./ending.js";
import { Outbox, post } from "./outbox.js";
import { Store } from "./storage.js";
import { View } from "./view.js";

// So many answered screens can be corrected.
const REMEMBERED = 20;
const PRACTICE_TRIES = 2;

// annotation/rating/page_settings.py describes these.
const settings = JSON.parse(byId("settings").textContent);
// The protocol's script. The welcome does not wait for it, but every screen does.
let protocol = null;
const protocolLoaded = import(settings.script).then((script) => {
  protocol = script;
  byId("keys").textContent = script.keys;
});
const isPreview = !settings.token;
const storagePrefix = `evalhub/${settings.token}`;
const tabStore = new Store("sessionStorage", isPreview ? null : `${storagePrefix}/`);
const outbox = isPreview ? null : new Outbox(settings.syncUrl, storagePrefix, { request, received, failed });

// A sheet is a screen with what has been entered for it. This one is in view, if any.
let sheet = null;
let view = null;
// The answered sheets. Earlier answers are kept only here: the server tells none.
const history = tabStore.get("history") ?? [];
// The sheet that was being filled in, which outlives a reload or a step back.
let unfinished = tabStore.get("unfinished");
// The screens still to come: first the tutorial's, and then those that the rater holds.
let lessons = [];
let queue = settings.samples ?? [];
// Its last reply.
let server = { state: settings.state, answered: 0 };
// Whether the rater has given consent, has asked to stop for now, and awaits a reply.
let started = settings.started;
let leaving = false;
let waiting = false;
// When the time on the sheet was last counted. It is null while the page is out of sight.
let countedAt = null;

// Speaking to the server

function pendingSubmissions() {
  return isPreview ? [] : outbox.pending();
}

function request() {
  return { token: settings.token, have: queue.map((screen) => screen.id), leaving };
}

function received(reply, moreFollows) {
  server = reply;
  waiting = moreFollows;
  const known = new Map([...reply.screens, ...queue].map((screen) => [screen.id, screen]));
  const answered = new Set(pendingSubmissions().map((submission) => submission.id));
  queue = reply.held.filter((id) => known.has(id) && !answered.has(id)).map((id) => known.get(id));
  for (const receipt of reply.receipts) {
    if (receipt.problem) reportUnstored(receipt);
  }
  showStatus();
  // A screen in view is never swapped, or a key meant for it would answer another.
  if (!sheet || reply.state === "closed") showNext();
}

function reportUnstored({ id, revision, problem }) {
  const earlier = history.find((each) => each.screen.id === id);
  if (earlier) {
    // After another tab's answer, a correction must come as the revision after that one.
    earlier.revision = revision;
    earlier.sent = null;
  }
  showNotice(byId("problem"), problem);
}

function failed(error) {
  const hasUnsaved = pendingSubmissions().length > 0;
  if (!error.refused) {
    showStatus(hasUnsaved ? "Not saved yet. Trying again…" : "No connection. Trying again…");
    return;
  }
  // What the server has refused is not sent again by itself.
  showNotice(byId("problem"), error.message);
  if (error.gone) {
    server = { state: "closed", answered: 0, gone: true };
    lessons = [];
    showNext();
  }
  showStatus(hasUnsaved ? "Not saved" : "");
}

function fetchMore() {
  leaving = false;
  waiting = !isPreview;
  outbox?.sync();
  showNext();
}

function leave() {
  leaving = true;
  waiting = true;
  outbox.sync();
  showNext();
}

// Sheets

function blankSheet(screen) {
  return { screen, values: {}, step: 0, comment: "", flagged: false, seconds: 0, revision: 0, tries: 0 };
}

function isPractice({ screen }) {
  return Boolean(screen.key);
}

// The questions of each step. An example of the tutorial has one question.
function stepsOf(chosen) {
  if (!isPractice(chosen)) return settings.steps;
  return [settings.steps.flat().filter(({ name }) => name === chosen.screen.criterion)];
}

function previousSheet() {
  const position = history.includes(sheet) ? history.indexOf(sheet) : history.length;
  return history[position - 1];
}

function rememberUnfinished() {
  if (!sheet || isPractice(sheet) || history.includes(sheet)) return;
  unfinished = sheet;
  tabStore.set("unfinished", sheet);
}

function countTime() {
  if (sheet && countedAt != null) sheet.seconds += (performance.now() - countedAt) / 1000;
  countedAt = document.hidden ? null : performance.now();
}

// A correction that was not submitted must not look like the stored answer.
function dropCorrection() {
  if (sheet?.submitted) Object.assign(sheet, structuredClone(sheet.submitted));
}

// Showing

function showOnly(section) {
  for (const id of ["welcome", "work", "end"]) byId(id).hidden = id !== section;
}

// `trouble`, if it is given, stands in place of the word on saving.
function showStatus(trouble) {
  const pending = server.state === "closed" ? [] : pendingSubmissions();
  const firstAnswers = pending.filter(({ revision }) => revision === 1);
  const done = isPreview ? history.length : server.answered + firstAnswers.length;
  const total = settings.total ? Math.max(settings.total, done + queue.length) : null;
  let saving = "";
  if (pending.length) {
    saving = "Saving…";
  } else if (done && !isPreview) {
    saving = "Saved";
  }
  byId("saving").textContent = trouble ?? saving;
  byId("saving").className = trouble ? "badge failed" : "muted";
  byId("count").textContent = total && queue.length ? `${done} of about ${total} done` : `${done} done`;
  byId("progress").hidden = !total;
  byId("progress").max = total ?? 1;
  byId("progress").value = done;
}

function show(chosen, step = chosen.step) {
  countTime();
  if (chosen !== sheet) dropCorrection();
  sheet = chosen;
  sheet.step = step;
  view = new View({
    protocol,
    settings: settings.scriptSettings,
    screen: sheet.screen,
    questions: stepsOf(sheet)[step],
    values: sheet.values,
    changed() {
      rememberUnfinished();
      if (!isPractice(chosen)) showNotice(byId("feedback"), null);
    },
  });
  byId("screen").replaceChildren(...view.elements);
  byId("screen").dataset.screen = `${sheet.screen.id}/${step}`;
  showControls();
  showNotice(byId("feedback"), null);
  showOnly("work");
  scrollTo(0, 0);
  view.moveTo(0, { scroll: false });
}

function showControls() {
  const practising = isPractice(sheet);
  const stepCount = stepsOf(sheet).length;
  const part = stepCount > 1 ? ` · part ${sheet.step + 1} of ${stepCount}` : "";
  const lastAction = practising ? "Check" : "Submit";
  byId("title").textContent = sheetTitle() + part;
  byId("submit").textContent = sheet.step < stepCount - 1 ? "Next" : lastAction;
  byId("back").hidden = practising || (sheet.step === 0 && !previousSheet());
  byId("leave").hidden = practising || isPreview;
  byId("remarks").hidden = practising;
  byId("remarks").open = Boolean(sheet.comment || sheet.flagged);
  byId("comment").value = sheet.comment;
  byId("flagged").checked = sheet.flagged;
}

function sheetTitle() {
  if (isPractice(sheet)) {
    const count = settings.tutorial.length;
    return `Practice ${count - lessons.length + 1} of ${count}`;
  }
  return history.includes(sheet) ? "Correct your answer" : "Your answer";
}

function showNext() {
  const mayWork = !leaving && server.state !== "closed";
  const screen = lessons[0] ?? (mayWork ? queue[0] : null);
  if (screen) {
    show(unfinished?.screen.id === screen.id ? unfinished : blankSheet(screen));
    return;
  }
  countTime();
  dropCorrection();
  sheet = null;
  showEnd();
}

function showEnd() {
  const unsaved = pendingSubmissions().length > 0;
  fillEnding({ server, isPreview, unsaved, waiting, leaving, canGoBack: history.length > 0 });
  showOnly("end");
  byId("end-title").focus();
}

// What a rater does

async function start() {
  await protocolLoaded;
  started = true;
  lessons = [...settings.tutorial];
  continueTutorial();
}

function continueTutorial() {
  if (lessons.length) showNext();
  else fetchMore();
}

function goBack() {
  if (sheet?.step) {
    show(sheet, sheet.step - 1);
  } else if (previousSheet() && !lessons.length) {
    show(previousSheet(), 0);
  }
}

function submit() {
  // Only an example of the tutorial is ever `done`, once its feedback has been given.
  if (sheet.done) {
    lessons.shift();
    continueTutorial();
    return;
  }
  const fault = view.fault();
  if (fault !== null) {
    showNotice(byId("feedback"), fault);
    return;
  }
  const steps = stepsOf(sheet);
  if (sheet.step < steps.length - 1) {
    show(sheet, sheet.step + 1);
    return;
  }
  const answers = {};
  for (const { name } of steps.flat()) answers[name] = protocol.answer(sheet.values[name], sheet.screen);
  if (isPractice(sheet)) checkPractice(sheet, answers[sheet.screen.criterion]);
  else finishSheet(answers);
}

async function checkPractice(lesson, answer) {
  let reply;
  try {
    reply = await post(settings.practiceUrl, { key: lesson.screen.key, answer });
  } catch (error) {
    showNotice(byId("feedback"), error.refused ? error.message : "There is no connection. Please try again.");
    return;
  }
  if (lesson !== sheet) return;
  lesson.tries += 1;
  lesson.done = reply.passed || lesson.tries >= PRACTICE_TRIES;
  const verdict = reply.passed ? "Right." : "Not quite.";
  const again = lesson.done ? "" : "Please try again.";
  showNotice(byId("feedback"), `${verdict} ${reply.feedback} ${again}`, reply.passed ? "success" : "warning");
  byId("submit").textContent = lesson.done ? "Continue" : "Check";
  byId("feedback").scrollIntoView({ block: "nearest" });
}

function finishSheet(answers) {
  countTime();
  showNotice(byId("problem"), null);
  sheet.submitted = structuredClone({ values: sheet.values, comment: sheet.comment, flagged: sheet.flagged });
  // After a correction, the rater goes forward through the answered sheets again.
  let following = null;
  if (history.includes(sheet)) {
    following = history[history.indexOf(sheet) + 1];
  } else {
    history.push(sheet);
    if (history.length > REMEMBERED) history.shift();
  }
  queue = queue.filter((screen) => screen.id !== sheet.screen.id);
  sendIfChanged(answers);
  tabStore.set("history", history);
  showStatus();
  if (following) show(following, 0);
  else showNext();
}

function sendIfChanged(answers) {
  const { comment, flagged, seconds } = sheet;
  const content = JSON.stringify([answers, comment, flagged]);
  if (content === sheet.sent) return;
  sheet.sent = content;
  sheet.revision += 1;
  sheet.seconds = 0;
  waiting = !isPreview;
  outbox?.send({ id: sheet.screen.id, revision: sheet.revision, answers, seconds, comment, flagged });
}

// Keys

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { target, key } = event;
  if (!sheet) {
    // A quick rater can outrun the next screen, and may go back while it loads.
    const backIsShown = byId("end-back").offsetParent !== null;
    if (key.toLowerCase() === "b" && !event.repeat && backIsShown) goBack();
    return;
  }
  // A held key would go on to answer the next question, or the next text, unread.
  if (event.repeat && !key.startsWith("Arrow") && target !== byId("comment")) {
    event.preventDefault();
    return;
  }
  if (isTyping(event)) {
    if (key === "Escape" || (key === "Enter" && target.matches("select"))) {
      event.preventDefault();
      view.moveTo(view.current);
    }
    return;
  }
  if (pressesControl(event)) return;
  if (useShortcut(key) || view.key(event)) event.preventDefault();
}

function isTyping({ target, key }) {
  // No category starts with a digit, so in a list these still set the severity.
  if (target.matches("select")) return key !== "1" && key !== "2";
  return target.matches("textarea");
}

function pressesControl({ target, key }) {
  if (key === "Enter") return Boolean(target.closest("summary, button, a"));
  return key === " " && Boolean(target.closest("summary, button, input"));
}

// Whether the key is one of those that every protocol has.
function useShortcut(key) {
  if (key === "Enter") {
    submit();
    return true;
  }
  if (isPractice(sheet)) return false;
  switch (key.toLowerCase()) {
    case "b":
      goBack();
      return true;
    case "c":
      byId("remarks").open = true;
      byId("comment").focus();
      return true;
    case "f":
      byId("remarks").open = true;
      byId("flagged").click();
      return true;
    default:
      return false;
  }
}

// Setting up

function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // site.js holds back a form's second submit within two seconds, which a quick rater can mean.
    event.stopPropagation();
    action();
  });
}

onSubmit(byId("welcome"), start);
onSubmit(byId("work"), submit);
byId("submit").addEventListener("click", (event) => {
  // The second click of a double click would land on the next screen.
  if (event.detail > 1) event.preventDefault();
});
byId("comment").addEventListener("input", ({ target }) => {
  // Half of a surrogate pair is not valid JSON for the server.
  sheet.comment = target.value.toWellFormed?.() ?? target.value;
  rememberUnfinished();
});
byId("flagged").addEventListener("change", ({ target }) => {
  sheet.flagged = target.checked;
  rememberUnfinished();
});
byId("again").addEventListener("click", () => {
  // Whoever came during a pause has not yet given consent.
  if (started) fetchMore();
  else location.reload();
});
byId("leave").addEventListener("click", leave);
byId("back").addEventListener("click", goBack);
byId("end-back").addEventListener("click", goBack);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => {
  countTime();
  // Renews the leases, which may have lapsed while the page was out of sight.
  if (!document.hidden && sheet && !lessons.length) outbox?.sync();
});

if (started) {
  await protocolLoaded;
  // The server may have handed that screen to someone else by now, and will still take this rater's answer.
  if (unfinished && !history.some(({ screen }) => screen.id === unfinished.screen.id)) queue = [unfinished.screen];
  fetchMore();
} else if (settings.state === "open") {
  showOnly("welcome");
} else {
  showEnd();
}
