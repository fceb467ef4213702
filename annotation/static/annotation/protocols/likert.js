// One choice among the criterion's anchors, which count from 1.
import { choiceRow, legendOf } from "../rows.js";

export const keys = "Digits answer";

export function rows(question, _screen, slot) {
  const options = question.anchors.map(([label, description], index) => ({ value: index + 1, label, description }));
  return [choiceRow(slot("score"), legendOf(question), options)];
}

export function answer({ score }) {
  return { score };
}
