// Keeps the estimate under the campaign form up to date.
const form = document.getElementById("design");
const notice = document.getElementById("estimate");
let [timer, latest] = [null, 0];

async function update() {
  const [body, turn] = [new FormData(form), ++latest];
  body.set("estimate", "");
  const { summary, problem } = await fetch(location.href, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The server gave no estimate." }));
  if (turn === latest) Object.assign(notice, { textContent: summary ?? problem, className: `notice ${summary ? "info" : "warning"}` });
}

if (form) {
  form.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(update, 300))));
  update();
}
