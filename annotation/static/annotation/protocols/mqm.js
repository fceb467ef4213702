// The rater marks errors, each with a category. The server works out the score.
import { MARKING_KEYS, MarkingRow } from "../marks.js";

export const keys = `${MARKING_KEYS} · 0 no errors`;

export function rows(question, screen, slot, { categories }) {
  return [new MarkingRow(slot("marks"), question, screen.pieces, categories)];
}

export function answer({ marks }) {
  return { marks };
}
