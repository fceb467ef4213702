// Keeps the estimate under the campaign form up to date.
const TYPING_PAUSE_MS = 300;
const form = document.getElementById("design");
const notice = document.getElementById("estimate");
let timer = null;
let latestRequest = 0;

async function fetchEstimate() {
  const body = new FormData(form);
  body.set("estimate", "");
  try {
    const response = await fetch(location.href, { method: "POST", body });
    return await response.json();
  } catch {
    return { problem: "The server gave no estimate." };
  }
}

async function update() {
  latestRequest += 1;
  const request = latestRequest;
  const { summary, problem } = await fetchEstimate();
  // Replies can overtake each other.
  if (request !== latestRequest) return;
  notice.textContent = summary ?? problem;
  notice.className = summary ? "notice info" : "notice warning";
}

if (form) {
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  });
  update();
}
