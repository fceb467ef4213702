// A row is one thing to answer. It keeps its value in a `slot`, which has `get` and `set`. A row has:
//   element       what is shown
//   answered()    whether it has a whole answer
//   clear()       undoes the answer, or its last step
//   key(event)    returns "next" where the key completes the row, true where it was used, and false otherwise
// and may have:
//   advice()      what to tell a rater who submits before it is answered
//   canUndo()     whether `clear` has anything to undo, where that is not the same as `answered`
//   showsText     true if it shows the screen's text itself, which then gets no card of its own
import { clamp, digitOf, make } from "./dom.js";
import { followPointers } from "./pointing.js";

export const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const HIGHEST_SCORE = 100;
const MIDDLE_SCORE = 50;
let radioGroups = 0;

export function frame(legend, ...children) {
  const heading = make("legend", { dir: "auto" }, legend);
  return make("fieldset", { class: "card question", tabindex: -1 }, heading, ...children);
}

// The criterion's title, and then its question or another text.
export function legendOf(question, text = question.question) {
  return [make("strong", { class: "name" }, `${question.title}. `), text];
}

export function textName(index) {
  return `Text ${"ABCDEFGH"[index]}`;
}

// The words of the criterion's highest anchor, or its lowest, in quotation marks.
export function highestAnchor(question) {
  return quoted(question.anchors.at(-1));
}

export function lowestAnchor(question) {
  return quoted(question.anchors[0]);
}

function quoted([label, description]) {
  return `“${description || label}”`;
}

// Each option has a `value`, and may have a `label` and a `description`. The digits from 1 up choose them.
export function choiceRow(slot, legend, options, { short = false } = {}) {
  radioGroups += 1;
  const name = `row-${radioGroups}`;
  const inputs = options.map(({ value }) => make("input", { type: "radio", name, onchange: () => slot.set(value) }));
  const labels = options.map((option, index) => optionLabel(option, inputs[index], index + 1));

  function show() {
    for (const [index, input] of inputs.entries()) {
      input.checked = options[index].value === slot.get();
    }
  }

  function set(value) {
    slot.set(value);
    show();
  }

  show();
  return {
    element: frame(legend, make("div", { class: short ? "choices short" : "choices" }, labels)),
    answered: () => slot.get() != null,
    clear: () => set(null),
    key(event) {
      const option = options[Number(digitOf(event)) - 1];
      if (!option) return false;
      set(option.value);
      return "next";
    },
  };
}

function optionLabel({ label, description }, input, digit) {
  if (!label) return make("label", {}, input, make("kbd", {}, digit));
  const words = make("span", { dir: "auto" }, make("b", {}, label));
  if (description) words.append(make("small", {}, description));
  return make("label", {}, input, make("kbd", { "aria-hidden": "true" }, digit), words);
}

// It starts unset, because a handle that starts anywhere pulls the answers towards it.
export function sliderRow(slot, legend, anchors) {
  const input = make("input", { type: "range", min: 0, max: HIGHEST_SCORE, "aria-label": "Score from 0 to 100" });
  const output = make("output");
  const labels = anchors.map(([label, description]) => make("span", { title: description, dir: "auto" }, label));
  let typed = "";

  function show() {
    const value = slot.get();
    input.value = value ?? MIDDLE_SCORE;
    input.classList.toggle("unset", value == null);
    input.setAttribute("aria-valuetext", value ?? "not set");
    output.value = value ?? "–";
  }

  function set(value) {
    slot.set(value == null ? null : clamp(Math.round(value), 0, HIGHEST_SCORE));
    show();
  }

  followPointers(input, { get: slot.get, set });
  input.addEventListener("pointerdown", () => {
    typed = "";
  });
  show();
  return {
    element: frame(legend, make("div", { class: "slider" }, input, output, make("div", { class: "anchors" }, labels))),
    answered: () => slot.get() != null,
    clear() {
      typed = "";
      set(null);
    },
    key(event) {
      const digit = digitOf(event);
      const step = ARROW_STEPS[event.key];
      if (digit) {
        // A digit that would leave the scale starts a new number.
        typed = Number(typed + digit) <= HIGHEST_SCORE ? typed + digit : digit;
        set(Number(typed));
      } else if (step) {
        set((slot.get() ?? MIDDLE_SCORE) + step);
      }
      return Boolean(digit || step);
    },
  };
}
