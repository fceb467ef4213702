// Children that are strings become text nodes, so a text never becomes markup.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const $ = (id) => document.getElementById(id);

// By position too, for layouts whose digits need Shift.
export const digitOf = (event) => (/^\d$/.test(event.key) ? event.key : event.code.match(/^Digit(\d)$/)?.[1]);
