// What every page does in the browser. A template asks for a behaviour with a `data-` attribute.

// Most jobs are short, so a live page asks often at first.
const QUICK_POLLS = 20;
const QUICK_POLL_MS = 300;
const SLOW_POLL_MS = 1500;
const RELEASE_POLL_MS = 50;
const DOUBLE_CLICK_MS = 2000;
const BYTES_PER_MB = 1e6;

// Swapping a button between press and release would lose the click, so nothing is swapped while this is true.
let isPointerDown = false;
let lastUsedPointer = false;

/** Keep `isPointerDown` and `lastUsedPointer` up to date. */
function trackPointer() {
  addEventListener("pointerdown", () => {
    isPointerDown = true;
    lastUsedPointer = true;
  });
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, () => {
      isPointerDown = false;
    });
  }
  addEventListener("keydown", () => {
    lastUsedPointer = false;
  });
}

/** A promise that is kept after so long. */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Ask for this page again, and return its element with this id, or null if there is none or no answer comes. */
async function fetchElement(id, request = {}) {
  try {
    const response = await fetch(location.href, request);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.getElementById(id);
  } catch {
    // The server may be restarting.
    return null;
  }
}

/** While a job runs, fetch its part of the page again and swap it in. */
async function keepLive() {
  for (let polls = 0; document.querySelector("#live[data-live]"); polls++) {
    await sleep(polls < QUICK_POLLS ? QUICK_POLL_MS : SLOW_POLL_MS);
    if (document.hidden) {
      continue;
    }
    const fresh = await fetchElement("live");
    if (fresh && !isPointerDown) {
      swapLive(fresh);
    }
  }
}

/** Replace the live part, and keep its table's scroll position and its button's focus. */
function swapLive(fresh) {
  const shown = document.getElementById("live");
  const focused = document.activeElement;
  const focusedAction = shown.contains(focused) ? focused.form?.getAttribute("action") : null;
  const scrollLeft = shown.querySelector(".scroll")?.scrollLeft ?? 0;

  shown.replaceWith(fresh);

  fresh.querySelector(".scroll")?.scrollTo(scrollLeft, 0);
  if (focusedAction) {
    fresh.querySelector(`form[action="${focusedAction}"] button`)?.focus();
  }
}

/** Copy the field that stands before this button. */
async function copyField(button) {
  const field = button.previousElementSibling;
  field.select();
  // Browsers offer the clipboard only over HTTPS and on localhost; elsewhere the text is left selected.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  } else {
    button.textContent = "Selected";
  }
}

/** Refuse files that are too large before they are sent. */
function checkUploadSize(input) {
  const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
  const limit = Number(input.dataset.mostBytes);
  const problem = size > limit ? `An upload may hold ${Math.floor(limit / BYTES_PER_MB)} MB at most.` : "";
  input.setCustomValidity(problem);
  input.reportValidity();
}

/** Drop the second click of a double click. It would be answered with "already stored", and that answer shown. */
function preventDoubleSubmit(event) {
  const form = event.target;
  // A preview or a download leaves the page as it is.
  if (event.submitter?.formTarget || form.method === "get") {
    return;
  }
  const sinceLastSubmit = event.timeStamp - (form.lastSubmitted ?? -Infinity);
  if (sinceLastSubmit < DOUBLE_CLICK_MS) {
    event.preventDefault();
  } else {
    form.lastSubmitted = event.timeStamp;
  }
}

/** Show a report again as soon as something is picked from one of its lists. */
function submitOnChoice(form) {
  form.addEventListener("change", (event) => {
    // With the keyboard, each arrow key changes a list, so those who use it press the button instead.
    if (lastUsedPointer && event.target.matches("select")) {
      form.requestSubmit();
    }
  });
  addEventListener("pageshow", (event) => {
    // Going back would show the next page's controls above this page's report.
    if (event.persisted) {
      form.reset();
    }
  });
}

/** A form's values as a query string. */
function valuesOf(form) {
  return new URLSearchParams(new FormData(form)).toString();
}

/** Whether this control is part of a new pair of a menu and a text, whose other half is still to come. */
function isHalfOfPair(control) {
  const halves = control.closest("[data-new-pair]")?.querySelectorAll("select, input") ?? [];
  return [...halves].some((half) => !half.value);
}

/** Make a form's options follow a choice, such as a generator or a column's role. The controls keep the focus. */
function followChoice(form) {
  let latestChange = 0;
  form.querySelector(".controls, [data-choices]").addEventListener("change", async (event) => {
    if (isHalfOfPair(event.target)) {
      return;
    }
    latestChange += 1;
    const thisChange = latestChange;
    while (thisChange === latestChange) {
      const sent = valuesOf(form);
      const body = new URLSearchParams(`${sent}&pressed=choose`);
      const fresh = await fetchElement("options", { method: "POST", body });
      while (isPointerDown) {
        await sleep(RELEASE_POLL_MS);
      }
      // Without an answer, the server notices the new choice when the form is sent.
      if (!fresh || thisChange !== latestChange) {
        return;
      }
      // If the user has gone on typing, the answer is out of date, and is asked for again.
      if (valuesOf(form) === sent) {
        swapOptions(fresh);
        return;
      }
    }
  });
}

/** Replace a form's options, and keep its open groups, its tables' scroll positions, the focus and the caret. */
function swapOptions(fresh) {
  const shown = document.getElementById("options");
  const focused = document.activeElement;
  const focusedId = shown.contains(focused) ? focused.id : "";
  const openIds = [...shown.querySelectorAll("details[open]")].map((details) => details.id);
  const scrolled = [...shown.querySelectorAll(".scroll[id]")].map((table) => [table.id, table.scrollLeft]);

  shown.replaceWith(fresh);

  for (const id of openIds) {
    document.getElementById(id)?.setAttribute("open", "");
  }
  for (const [id, scrollLeft] of scrolled) {
    document.getElementById(id)?.scrollTo(scrollLeft, 0);
  }
  // The field itself is kept where it can be, because it knows where the caret stands.
  const freshField = document.getElementById(focusedId);
  if (freshField?.matches("textarea, [type=text], [type=number]") && freshField.value === focused.value) {
    freshField.replaceWith(focused);
  }
  document.getElementById(focusedId)?.focus();
}

trackPointer();
keepLive();
addEventListener("submit", preventDoubleSubmit);
for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copyField(button));
}
for (const input of document.querySelectorAll("[data-most-bytes]")) {
  input.addEventListener("change", () => checkUploadSize(input));
}
for (const form of document.querySelectorAll("form[data-instant]")) {
  submitOnChoice(form);
}
for (const form of document.querySelectorAll("form[data-choosing]")) {
  followChoice(form);
}
