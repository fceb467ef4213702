// Small helpers for elements and keys.

// Children that are strings become text nodes, so a text never becomes markup.
// An attribute such as `onclick` takes a listener. Attributes and children that are false or missing are left out.
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice("on".length), value);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value);
    }
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function byId(id) {
  return document.getElementById(id);
}

// The digit that a key types, as text, if any. It goes by position too, for layouts whose digits need Shift.
export function digitOf(event) {
  if (/^\d$/.test(event.key)) return event.key;
  return event.code.match(/^Digit(\d)$/)?.[1];
}

export function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(highest, value));
}

// `kind` is error, warning or success. With no message, the notice is hidden.
export function showNotice(element, message, kind = "error") {
  element.textContent = message ?? "";
  element.className = `notice ${kind}`;
  element.hidden = !message;
}
