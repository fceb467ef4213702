// The script of post_editing.py. In the product, it would stand in annotation/static/annotation/protocols/.
import { make } from "../dom.js";
import { frame, legendOf } from "../rows.js";

export const keys = "Tab to edit · Escape, then Enter, when you are done";

export function rows(question, screen, slot) {
  const edited = slot("edited");
  const box = make("textarea", { "aria-label": "Corrected text", dir: "auto", oninput: () => edited.set(box.value) });
  box.value = edited.get() ?? screen.texts[0];
  const row = {
    element: frame(legendOf(question, "Correct the text."), box),
    // A text that needs no change is answered as it stands.
    answered: () => true,
    clear() {},
    key: () => false,
  };
  return [row];
}

export function answer({ edited }, screen) {
  return { edited: edited ?? screen.texts[0] };
}
