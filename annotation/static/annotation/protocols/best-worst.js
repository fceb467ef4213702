// Two choices among the texts. The best gets rank 1, the worst rank 3, and the others rank 2.
import { choiceRow, highestAnchor, legendOf, lowestAnchor, textName } from "../rows.js";

export const keys = "Digits choose a text";

export function rows(question, screen, slot) {
  const options = screen.texts.map((_, index) => ({ value: index, label: textName(index) }));

  function closestTo(anchor, name) {
    const legend = legendOf(question, `Which text is closest to this? ${anchor}`);
    return choiceRow(slot(name), legend, options, { short: true });
  }

  return [closestTo(highestAnchor(question), "best"), closestTo(lowestAnchor(question), "worst")];
}

export function fault({ best, worst }) {
  return best === worst ? "Choose two different texts." : null;
}

export function answer({ best, worst }, screen) {
  const ranks = screen.texts.map(() => 2);
  ranks[best] = 1;
  ranks[worst] = 3;
  return { ranks };
}
