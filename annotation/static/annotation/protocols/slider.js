// One slider from 0 to 100, with the criterion's anchors below it.
import { legendOf, sliderRow } from "../rows.js";

export const keys = "Type a number, or use ← →";

export function rows(question, _screen, slot) {
  return [sliderRow(slot("score"), legendOf(question), question.anchors)];
}

export function answer({ score }) {
  return { score };
}
