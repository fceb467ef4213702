// One step of one screen: its texts, its rows, and the keys that answer them.
//
// The rows come from the protocol's script, a module in protocols/ that exports:
//   keys                                     a line of help on its keys
//   rows(question, screen, slot, settings)   the rows that ask one criterion, as rows.js describes them. `slot(name)`
//                                            keeps one value, and `settings` are the class's `script_settings`.
//   answer(values, screen)                   what the class's `verdict` gets, made from the slots' values
// and, if answered rows can contradict each other:
//   fault(values)                            what to tell the rater, or null
import { clamp, make } from "./dom.js";
import { textName } from "./rows.js";

// On a phone, a text this short stays in view above the questions. No text is ever cut off.
const LONGEST_PINNED = 200;
const CONTEXT_TITLES = { source: "Source", reference: "Reference", left: "Text before", right: "Text after" };
const ROW_STEPS = { ArrowUp: -1, ArrowDown: 1 };

function textCard(title, text, kind, id) {
  const body = text.trim()
    ? make("p", { class: "text", dir: "auto", id }, text)
    : make("p", { class: "muted", id }, "This text is empty.");
  return make("section", { class: `card ${kind}`, "aria-label": title }, make("h2", { class: "label" }, title), body);
}

function textsToRate(texts) {
  if (texts.length > 1) {
    const cards = texts.map((text, index) => textCard(textName(index), text, "candidate"));
    return make("div", { class: "lineup" }, cards);
  }
  const [text] = texts;
  const isShort = text.length <= LONGEST_PINNED && !text.includes("\n");
  return textCard("Text to rate", text, isShort ? "subject pinned" : "subject", "text");
}

export class View {
  // `values` has each criterion's values by slot. It is changed in place, and then `changed` is called.
  constructor({ protocol, settings, screen, questions, values, changed }) {
    this.protocol = protocol;
    this.screen = screen;
    this.questions = questions;
    this.values = values;
    this.rows = questions.flatMap((question) => {
      values[question.name] ??= {};
      const own = values[question.name];
      const slot = (name) => ({
        get: () => own[name],
        set(value) {
          own[name] = value;
          changed();
        },
      });
      return protocol.rows(question, screen, slot, settings);
    });
    for (const [index, row] of this.rows.entries()) this.#followFocus(row.element, index);
    this.elements = this.#layOut();
  }

  #followFocus(element, index) {
    element.addEventListener("focusin", () => this.#makeCurrent(index));
    element.addEventListener("pointerdown", () => this.#makeCurrent(index));
    // In some browsers the wheel turns a slider or a list that has the focus.
    const takeFocus = (event) => {
      if (event.target.matches(":focus")) element.focus({ preventScroll: true });
    };
    element.addEventListener("wheel", takeFocus, { passive: true });
  }

  // In reading order: the context, the text, whatever follows the text, and then the questions.
  #layOut() {
    const card = (part) => textCard(CONTEXT_TITLES[part], this.screen.context[part], "context");
    const parts = this.questions[0].context;
    const before = parts.filter((part) => part !== "right").map(card);
    const after = parts.filter((part) => part === "right").map(card);
    const rows = this.rows.map((row) => row.element);
    const text = this.rows[0].showsText ? rows.shift() : textsToRate(this.screen.texts);
    return [...before, text, ...after, ...rows];
  }

  #makeCurrent(index) {
    this.current = clamp(index, 0, this.rows.length - 1);
    for (const [at, row] of this.rows.entries()) row.element.classList.toggle("current", at === this.current);
  }

  moveTo(index, { scroll = true } = {}) {
    this.#makeCurrent(index);
    const { element } = this.rows[this.current];
    element.focus({ preventScroll: true });
    if (scroll) element.scrollIntoView({ block: "nearest" });
  }

  // Whether the key was used.
  key(event) {
    const row = this.rows[this.current];
    if (event.key === "Backspace") {
      const canUndo = row.canUndo ? row.canUndo() : row.answered();
      if (!canUndo) this.moveTo(this.current - 1);
      this.rows[this.current].clear();
      return true;
    }
    const step = ROW_STEPS[event.key];
    if (step && event.target === row.element && this.rows[this.current + step]) {
      this.moveTo(this.current + step);
      return true;
    }
    const used = row.key(event);
    if (used === "next") this.moveTo(this.current + 1);
    return Boolean(used);
  }

  // What keeps this step from being submitted, or null. It is "" where the rater has only moved on to the next row.
  fault() {
    const unanswered = this.rows.findIndex((row) => !row.answered());
    if (unanswered < 0) {
      const faults = this.questions.map(({ name }) => this.protocol.fault?.(this.values[name]));
      return faults.find(Boolean) ?? null;
    }
    const movingOn = unanswered > this.current;
    this.moveTo(unanswered);
    if (movingOn) return "";
    return this.rows[unanswered].advice?.() ?? "Please answer this question.";
  }
}
