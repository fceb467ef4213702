// Marking errors. A mark is a range of words; the server, which cut the text into them, works out the offsets.
import { digitOf, h } from "./dom.js";
import { frame } from "./rows.js";

// With categories (MQM) the marks are the whole answer, so having none must be said.
export function markingRow(slot, legend, pieces, categories) {
  const marks = slot.get() ?? [];
  const words = [];
  let [anchor, cursor, byKeys, clean] = [null, 0, false, slot.get()?.length === 0];
  const text = h("p", { class: "text marking", dir: "auto", id: "text" }, pieces.map((piece, index) =>
    index % 2 ? (words[(index - 1) / 2] = h("span", { "data-word": (index - 1) / 2 }, piece)) : piece));
  const list = h("ul", { class: "rows wrapping marks" });
  const spoken = h("span", { class: "unseen", "aria-live": "polite" });
  const none = h("input", { type: "checkbox", onchange: () => ((clean = none.checked), draw()) });
  const quote = (mark) => (mark.words ? pieces.slice(2 * mark.words[0] + 1, 2 * mark.words[1] + 2).join("") : "Something is missing");

  function paint() {
    const pending = anchor == null ? [] : [Math.min(anchor, cursor), Math.max(anchor, cursor)];
    words.forEach((word, index) => {
      const severities = marks.filter((mark) => mark.words?.[0] <= index && index <= mark.words[1]).map((mark) => mark.severity);
      word.className = severities.includes("major") ? "major" : (severities[0] ?? "");
      word.classList.toggle("pending", pending[0] <= index && index <= pending[1]);
      word.classList.toggle("cursor", byKeys && index === cursor);
    });
    slot.set(marks.length || clean || !categories.length ? marks : null);
  }

  function entry(mark) {
    const select = (field, label, options) => {
      const element = h("select", { "aria-label": `${label} of “${quote(mark)}”`, onchange: () => ((mark[field] = element.value), paint()) },
        options.map((option) => h("option", { value: option }, option || "Choose a category")));
      element.value = mark[field];
      return element;
    };
    return h("li", {}, h("span", { dir: "auto", class: mark.words ? "quote" : "muted" }, quote(mark)),
      h("span", { class: "actions" }, select("severity", "Severity", ["minor", "major"]),
        categories.length > 0 && select("category", "Category", ["", ...categories]),
        h("button", { type: "button", class: "quiet", onclick: () => (marks.splice(marks.indexOf(mark), 1), draw(), element.focus()) }, "Remove")));
  }

  function draw() {
    clean &&= !marks.length;
    Object.assign(none, { checked: clean, disabled: marks.length > 0 });
    list.replaceChildren(...marks.map(entry));
    paint();
  }

  function add(range) {
    marks.push({ words: range, severity: "minor", category: "" });
    anchor = null;
    draw();
    spoken.textContent = `Marked: ${quote(marks.at(-1))}`;
  }

  function pick(index) {
    cursor = index;
    if (anchor != null) return add([Math.min(anchor, index), Math.max(anchor, index)]);
    anchor = index;
    paint();
  }

  text.addEventListener("click", (event) => {
    byKeys = false;
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    // A selection that only touches a word's edge takes none of it.
    const within = (word) => range.comparePoint(word.firstChild, 0) < 1 && range.comparePoint(word.firstChild, word.firstChild.length) > -1
      && !(range.endContainer === word.firstChild && range.endOffset === 0)
      && !(range.startContainer === word.firstChild && range.startOffset === word.firstChild.length);
    const selected = range ? words.filter(within) : [];
    getSelection().removeAllRanges();
    if (selected.length) add([words.indexOf(selected[0]), words.indexOf(selected.at(-1))]);
    else if (event.target.dataset.word) pick(Number(event.target.dataset.word));
  });

  const element = frame(legend, words.length ? text : h("p", { class: "muted", id: "text" }, "This text is empty."), spoken, list,
    h("div", { class: "actions" }, h("button", { type: "button", class: "quiet", onclick: () => add(null) }, "Something is missing"),
      categories.length > 0 && h("label", { class: "check" }, none, "No errors")));
  draw();
  return {
    element,
    answered: () => anchor == null && slot.get() != null && marks.every((mark) => mark.category || !categories.length),
    advice: () => (anchor != null ? "Tap the last word of the error, or the same word again." : marks.length ? "Give each error a category." : "Mark the errors, or tick “No errors”."),
    clear: () => (anchor == null ? (marks.pop(), (clean = false)) : (anchor = null), draw()),
    // Undo takes the marks away one by one before it leaves the row.
    canUndo: () => anchor != null || marks.length > 0 || clean,
    key(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key] * (getComputedStyle(text).direction === "rtl" ? -1 : 1);
      const severity = { 1: "minor", 2: "major" }[digitOf(event)];
      const count = marks.length;
      if (step && words.length) {
        cursor = Math.max(0, Math.min(words.length - 1, cursor + step));
        spoken.textContent = words[cursor].textContent;
      } else if (event.key === " " && words.length) pick(cursor);
      else if (event.key.toLowerCase() === "m") add(null);
      else if (severity && count) marks.at(-1).severity = severity;
      else if (digitOf(event) === "0" && categories.length) clean = true;
      else return false;
      byKeys = true;
      draw();
      if ((marks.length > count || severity) && categories.length && !marks.at(-1).category) list.lastChild.querySelectorAll("select")[1].focus();
      return true;
    },
  };
}
