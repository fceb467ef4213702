// A row for each text, in which the rater chooses its place.
import { choiceRow, highestAnchor, legendOf, textName } from "../rows.js";

export const keys = "Digits give each text its place";

export function rows(question, screen, slot) {
  const places = screen.texts.map((_, index) => ({ value: index + 1 }));
  return screen.texts.map((_, index) => {
    let words = `Place of ${textName(index)}`;
    if (index === 0) words += `. Texts can share a place, and 1 is closest to this: ${highestAnchor(question)}`;
    return choiceRow(slot(index), legendOf(question, words), places, { short: true });
  });
}

export function answer(values, screen) {
  return { ranks: screen.texts.map((_, index) => values[index]) };
}
