// While a job runs, its part of the page is fetched again and swapped in.
let pressing = false;
addEventListener("pointerdown", () => (pressing = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (pressing = false));

async function keepLive() {
  for (let round = 0; document.querySelector("#live[data-live]"); round++) {
    await new Promise((resolve) => setTimeout(resolve, round < 20 ? 300 : 1500));
    if (document.hidden) continue;
    try {
      const response = await fetch(location.href);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
      const shown = document.getElementById("live");
      // Swapping a button between press and release would lose the click.
      if (!fresh || pressing) continue;
      const scrolled = shown.querySelector(".scroll")?.scrollLeft ?? 0;
      const focusedForm = shown.contains(document.activeElement) && document.activeElement.form?.getAttribute("action");
      shown.replaceWith(fresh);
      fresh.querySelector(".scroll")?.scrollTo(scrolled, 0);
      if (focusedForm) fresh.querySelector(`form[action="${focusedForm}"] button`)?.focus();
    } catch {
      // The server may be restarting.
    }
  }
}
keepLive();

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = button.previousElementSibling;
    field.select();
    // Browsers offer the clipboard only over HTTPS and on localhost; elsewhere the text is left selected.
    await navigator.clipboard?.writeText(field.value);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
}

for (const input of document.querySelectorAll("[data-most-bytes]")) {
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const most = Number(input.dataset.mostBytes);
    input.setCustomValidity(size > most ? `An upload may hold ${Math.floor(most / 1e6)} MB at most.` : "");
    input.reportValidity();
  });
}

// The second click of a double click would be answered with "already stored", and that answer shown.
addEventListener("submit", (event) => {
  const form = event.target;
  // A preview or a download leaves the page as it is.
  if (event.submitter?.formTarget || form.method === "get") return;
  if (event.timeStamp - (form.lastSubmitted ?? -Infinity) < 2000) event.preventDefault();
  else form.lastSubmitted = event.timeStamp;
});

// With the keyboard, each arrow key changes a list, so those who use it press the button instead.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
addEventListener("keydown", () => (byPointer = false));
for (const form of document.querySelectorAll("form[data-instant]")) {
  form.addEventListener("change", (event) => byPointer && event.target.matches("select") && form.requestSubmit());
  // Going back would show the next page's controls above this page's report.
  addEventListener("pageshow", (event) => event.persisted && form.reset());
}

function valuesOf(form) {
  return new URLSearchParams(new FormData(form)).toString();
}

// The options follow the choice above them, such as the generator, and the controls keep the focus.
for (const form of document.querySelectorAll("form[data-choosing]")) {
  let latest = 0;
  form.querySelector(".controls").addEventListener("change", async () => {
    const turn = ++latest;
    while (turn === latest) {
      const sent = valuesOf(form);
      const fresh = await fetchOptions(sent);
      while (pressing) await new Promise((resolve) => setTimeout(resolve, 50));
      if (!fresh || turn !== latest) return;
      // If the user has gone on typing, the answer is out of date, and is asked for again.
      if (valuesOf(form) === sent) return swapOptions(fresh);
    }
  });
}

async function fetchOptions(values) {
  try {
    const response = await fetch(location.href, { method: "POST", body: new URLSearchParams(`${values}&pressed=choose`) });
    return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("options");
  } catch {
    // The server notices the new choice when the form is sent.
    return null;
  }
}

function swapOptions(fresh) {
  const shown = document.getElementById("options");
  const focused = document.activeElement;
  const opened = [...shown.querySelectorAll("details[open]")].map((details) => details.id);
  const focusedId = shown.contains(focused) ? focused.id : "";
  shown.replaceWith(fresh);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  const twin = document.getElementById(focusedId);
  // The field itself is kept where it can be, because it knows where the caret stands.
  if (twin?.matches("textarea, [type=text], [type=number]") && twin.value === focused.value) twin.replaceWith(focused);
  document.getElementById(focusedId)?.focus();
}
