const form = document.getElementById("answer");
const questions = [...form.querySelectorAll(".question")];
let current = 0;

function moveTo(index) {
  current = Math.max(0, Math.min(index, questions.length - 1));
  questions.forEach((question, at) => question.classList.toggle("current", at === current));
}

document.addEventListener("keydown", (event) => {
  // A held key would go on to answer the next question, or the next text, unread.
  if (event.repeat && (event.key === "Enter" || /^\d$/.test(event.key))) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // By position too, for layouts whose digits need Shift.
  const digit = /^\d$/.test(event.key) ? event.key : event.code.match(/^Digit(\d)$/)?.[1];
  const choice = digit && questions[current].querySelector(`input[value="${digit}"]`);
  if (choice) {
    choice.checked = true;
    document.activeElement.blur();
    moveTo(current + 1);
  } else if (event.key === "Backspace") {
    const onLast = current === questions.length - 1 && questions[current].querySelector(":checked");
    if (!onLast) moveTo(current - 1);
    questions[current].querySelectorAll("input").forEach((input) => (input.checked = false));
  } else if (event.key === "Enter" && !event.target.closest("summary, button, a")) {
    form.requestSubmit();
  } else {
    return;
  }
  event.preventDefault();
  questions[current].scrollIntoView({ block: "nearest" });
});

questions.forEach((question, index) => {
  question.addEventListener("focusin", () => moveTo(index));
  question.addEventListener("change", () => moveTo(index + 1));
});
moveTo(0);
