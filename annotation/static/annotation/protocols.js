// For each protocol: the rows that ask one criterion, and the answer that their values make.
import { h } from "./dom.js";
import { markingRow } from "./marks.js";
import { choiceRow, sliderRow } from "./rows.js";

export const letter = (index) => `Text ${"ABCDEFGH"[index]}`;
const legend = (question, text = question.question) => [h("strong", { class: "name" }, `${question.title}. `), text];
const closest = (question, end) => `“${question.anchors.at(end).filter(Boolean).at(-1)}”`;
const eachText = (screen) => screen.texts.map((_, index) => [index, letter(index)]);
const marking = (question, screen, slot, { categories }) =>
  markingRow(slot("marks"), legend(question, "Mark each error: select it, or tap its first and last word."), screen.pieces, categories);
const MARKING_KEYS = "← → move · Space start and end a mark · 1 minor · 2 major · M missing";

export const PROTOCOLS = {
  likert: {
    keys: "Digits answer",
    rows: (question, screen, slot) => [choiceRow(slot("score"), legend(question), question.anchors.map((anchor, index) => [index + 1, ...anchor]))],
    answer: ({ score }) => ({ score }),
  },
  slider: {
    keys: "Type a number, or use ← →",
    rows: (question, screen, slot) => [sliderRow(slot("score"), legend(question), question.anchors)],
    answer: ({ score }) => ({ score }),
  },
  pairwise: {
    keys: "1 text A · 2 tie · 3 text B",
    rows: (question, screen, slot) => [choiceRow(slot("winner"), legend(question, `Which text is closer to this? ${closest(question, -1)}`),
      [["a", letter(0)], ["tie", "About the same"], ["b", letter(1)]], "short")],
    answer: ({ winner }) => ({ ranks: { a: [1, 2], tie: [1, 1], b: [2, 1] }[winner] }),
  },
  ranking: {
    keys: "Digits give each text its place",
    rows: (question, screen, slot) => eachText(screen).map(([index, name]) => choiceRow(slot(index),
      legend(question, `Place of ${name}` + (index ? "" : `. Texts can share a place, and 1 is closest to this: ${closest(question, -1)}`)),
      eachText(screen).map(([place]) => [place + 1]), "short")),
    answer: (values, screen) => ({ ranks: screen.texts.map((_, index) => values[index]) }),
  },
  "best-worst": {
    keys: "Digits choose a text",
    rows: (question, screen, slot) => [["best", -1], ["worst", 0]].map(([name, end]) =>
      choiceRow(slot(name), legend(question, `Which text is closest to this? ${closest(question, end)}`), eachText(screen), "short")),
    fault: ({ best, worst }) => best === worst && "Choose two different texts.",
    answer: ({ best, worst }, screen) => ({ ranks: screen.texts.map((_, index) => (index === best ? 1 : index === worst ? 3 : 2)) }),
  },
  esa: {
    keys: `${MARKING_KEYS} · Enter, then type the score`,
    rows: (question, ...rest) => [marking(question, ...rest), sliderRow(rest[1]("score"), legend(question), question.anchors)],
    answer: ({ marks, score }) => ({ marks, score }),
  },
  mqm: {
    keys: `${MARKING_KEYS} · 0 no errors`,
    rows: (...all) => [marking(...all)],
    answer: ({ marks }) => ({ marks }),
  },
};
