// Marking errors. A mark is a range of words; the server, which cut the text into them, works out the offsets.
import { clamp, digitOf, make } from "./dom.js";
import { ARROW_STEPS, frame, legendOf } from "./rows.js";

export const MARKING_KEYS = "← → move · Space start and end a mark · 1 minor · 2 major · M missing";
const SEVERITY_OF_DIGIT = { 1: "minor", 2: "major" };

// A row, as rows.js describes it. With categories (MQM) the marks are the whole answer, so having none must be said.
export class MarkingRow {
  showsText = true;
  // The index of the word at which an unfinished mark begins, if there is one.
  #start = null;
  #cursor = 0;
  #cursorShown = false;
  #words = [];

  // The words are the `pieces` with odd indices, and the others are what stands between them.
  constructor(slot, question, pieces, categories) {
    this.slot = slot;
    this.pieces = pieces;
    this.categories = categories;
    this.needsCategories = categories.length > 0;
    this.marks = slot.get() ?? [];
    this.saidNoErrors = slot.get()?.length === 0;

    this.text = this.#makeText();
    this.list = make("ul", { class: "rows wrapping marks" });
    this.announcement = make("span", { class: "unseen", "aria-live": "polite" });
    this.noErrorsBox = make("input", { type: "checkbox" });
    this.noErrorsBox.addEventListener("change", () => {
      this.saidNoErrors = this.noErrorsBox.checked;
      this.#draw();
    });
    const actions = make(
      "div",
      { class: "actions" },
      quietButton("Something is missing", () => this.#add(null)),
    );
    if (this.needsCategories) actions.append(make("label", { class: "check" }, this.noErrorsBox, "No errors"));
    const legend = legendOf(question, "Mark each error: select it, or tap its first and last word.");
    const body = this.#words.length ? this.text : make("p", { class: "muted", id: "text" }, "This text is empty.");
    this.element = frame(legend, body, this.announcement, this.list, actions);
    this.#draw();
  }

  answered() {
    if (this.#start != null || this.slot.get() == null) return false;
    return !this.needsCategories || this.marks.every((mark) => mark.category);
  }

  advice() {
    if (this.#start != null) return "Tap the last word of the error, or the same word again.";
    return this.marks.length ? "Give each error a category." : "Mark the errors, or tick “No errors”.";
  }

  // Undo takes the marks away one by one before it leaves the row.
  canUndo() {
    return this.#start != null || this.marks.length > 0 || this.saidNoErrors;
  }

  clear() {
    if (this.#start == null) {
      this.marks.pop();
      this.saidNoErrors = false;
    }
    this.#start = null;
    this.#draw();
  }

  key(event) {
    const step = ARROW_STEPS[event.key];
    const severity = SEVERITY_OF_DIGIT[digitOf(event)];
    const countBefore = this.marks.length;
    if (step && this.#words.length) {
      this.#moveCursor(step);
    } else if (event.key === " " && this.#words.length) {
      this.#pick(this.#cursor);
    } else if (event.key.toLowerCase() === "m") {
      this.#add(null);
    } else if (severity && countBefore) {
      this.marks.at(-1).severity = severity;
    } else if (digitOf(event) === "0" && this.needsCategories) {
      this.saidNoErrors = true;
    } else {
      return false;
    }
    this.#cursorShown = true;
    this.#draw();
    const touchedLastMark = this.marks.length > countBefore || severity;
    if (touchedLastMark && this.needsCategories && !this.marks.at(-1).category) {
      this.list.lastChild.querySelector("select[data-field=category]").focus();
    }
    return true;
  }

  #moveCursor(step) {
    const rightToLeft = getComputedStyle(this.text).direction === "rtl";
    this.#cursor = clamp(this.#cursor + (rightToLeft ? -step : step), 0, this.#words.length - 1);
    this.announcement.textContent = this.#words[this.#cursor].textContent;
  }

  #makeText() {
    const text = make("p", { class: "text marking", dir: "auto", id: "text", onclick: (event) => this.#click(event) });
    for (const [index, piece] of this.pieces.entries()) {
      if (index % 2 === 1) {
        const word = make("span", { "data-word": this.#words.length }, piece);
        this.#words.push(word);
        text.append(word);
      } else if (piece) {
        text.append(piece);
      }
    }
    return text;
  }

  #click(event) {
    this.#cursorShown = false;
    const selection = getSelection();
    const selected = selection.isCollapsed ? [] : this.#words.filter((word) => covers(selection.getRangeAt(0), word));
    selection.removeAllRanges();
    if (selected.length) {
      this.#add([this.#words.indexOf(selected[0]), this.#words.indexOf(selected.at(-1))]);
    } else if (event.target.dataset.word) {
      this.#pick(Number(event.target.dataset.word));
    }
  }

  // The first word that is picked starts a mark, and the second ends it.
  #pick(index) {
    this.#cursor = index;
    if (this.#start == null) {
      this.#start = index;
      this.#paint();
    } else {
      this.#add(this.#unfinishedRange());
    }
  }

  #unfinishedRange() {
    if (this.#start == null) return null;
    return [Math.min(this.#start, this.#cursor), Math.max(this.#start, this.#cursor)];
  }

  // `words` is the first and the last word, or null for something that the text leaves out.
  #add(words) {
    const mark = { words, severity: "minor", category: "" };
    this.marks.push(mark);
    this.#start = null;
    this.#draw();
    this.announcement.textContent = `Marked: ${this.#quote(mark)}`;
  }

  #remove(mark) {
    this.marks.splice(this.marks.indexOf(mark), 1);
    this.#draw();
    this.element.focus();
  }

  #quote(mark) {
    if (!mark.words) return "Something is missing";
    const [first, last] = mark.words;
    return this.pieces.slice(2 * first + 1, 2 * last + 2).join("");
  }

  // The list of marks, and then the text.
  #draw() {
    if (this.marks.length) this.saidNoErrors = false;
    this.noErrorsBox.checked = this.saidNoErrors;
    this.noErrorsBox.disabled = this.marks.length > 0;
    this.list.replaceChildren(...this.marks.map((mark) => this.#listEntry(mark)));
    this.#paint();
  }

  // Colours the words, and keeps the slot up to date.
  #paint() {
    const unfinished = this.#unfinishedRange();
    for (const [index, word] of this.#words.entries()) {
      const severities = this.marks.filter((mark) => inRange(index, mark.words)).map((mark) => mark.severity);
      word.className = severities.includes("major") ? "major" : (severities[0] ?? "");
      word.classList.toggle("pending", inRange(index, unfinished));
      word.classList.toggle("cursor", this.#cursorShown && index === this.#cursor);
    }
    const isAnswer = this.marks.length > 0 || this.saidNoErrors || !this.needsCategories;
    this.slot.set(isAnswer ? this.marks : null);
  }

  #listEntry(mark) {
    const actions = make("span", { class: "actions" }, this.#select(mark, "severity", "Severity", ["minor", "major"]));
    if (this.needsCategories) actions.append(this.#select(mark, "category", "Category", ["", ...this.categories]));
    actions.append(quietButton("Remove", () => this.#remove(mark)));
    const quote = make("span", { dir: "auto", class: mark.words ? "quote" : "muted" }, this.#quote(mark));
    return make("li", {}, quote, actions);
  }

  #select(mark, field, label, values) {
    const options = values.map((value) => make("option", { value }, value || "Choose a category"));
    const select = make("select", { "aria-label": `${label} of “${this.#quote(mark)}”`, "data-field": field }, options);
    select.value = mark[field];
    select.addEventListener("change", () => {
      mark[field] = select.value;
      this.#paint();
    });
    return select;
  }
}

function quietButton(label, onclick) {
  return make("button", { type: "button", class: "quiet", onclick }, label);
}

function inRange(index, range) {
  return range != null && range[0] <= index && index <= range[1];
}

// A selection that only touches a word's edge takes none of it.
function covers(range, word) {
  const node = word.firstChild;
  const overlaps = range.comparePoint(node, 0) <= 0 && range.comparePoint(node, node.length) >= 0;
  const endsAtItsStart = range.endContainer === node && range.endOffset === 0;
  const startsAtItsEnd = range.startContainer === node && range.startOffset === node.length;
  return overlaps && !endsAtItsStart && !startsAtItsEnd;
}
