// The rater marks errors, and then scores the whole text on a slider.
import { MARKING_KEYS, MarkingRow } from "../marks.js";
import { legendOf, sliderRow } from "../rows.js";

export const keys = `${MARKING_KEYS} · Enter, then type the score`;

export function rows(question, screen, slot, { categories }) {
  return [
    new MarkingRow(slot("marks"), question, screen.pieces, categories),
    sliderRow(slot("score"), legendOf(question), question.anchors),
  ];
}

export function answer({ marks, score }) {
  return { marks, score };
}
