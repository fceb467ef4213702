// One choice between two texts, or a tie.
import { choiceRow, highestAnchor, legendOf, textName } from "../rows.js";

const OPTIONS = [
  { value: "a", label: textName(0) },
  { value: "tie", label: "About the same" },
  { value: "b", label: textName(1) },
];
const RANKS = { a: [1, 2], tie: [1, 1], b: [2, 1] };

export const keys = "1 text A · 2 tie · 3 text B";

export function rows(question, _screen, slot) {
  const legend = legendOf(question, `Which text is closer to this? ${highestAnchor(question)}`);
  return [choiceRow(slot("winner"), legend, OPTIONS, { short: true })];
}

export function answer({ winner }) {
  return { ranks: RANKS[winner] };
}
