// What must outlive a reload. Where the browser refuses storage, as in some frames, it lasts as long as the page.

// The action's result, or undefined if the browser refuses it.
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export class Store {
  #memory = new Map();

  // `kind` is "localStorage" or "sessionStorage". With no prefix, as in a preview, neither is used.
  constructor(kind, prefix) {
    this.prefix = prefix;
    this.storage = prefix ? attempt(() => window[kind]) : undefined;
  }

  get(key) {
    const text = this.#memory.get(key) ?? attempt(() => this.storage.getItem(this.prefix + key));
    return JSON.parse(text ?? "null");
  }

  set(key, value) {
    const text = JSON.stringify(value);
    try {
      this.storage.setItem(this.prefix + key, text);
      this.#memory.delete(key);
    } catch {
      this.#memory.set(key, text);
    }
  }

  delete(key) {
    this.#memory.delete(key);
    attempt(() => this.storage.removeItem(this.prefix + key));
  }

  keys() {
    const own = Object.keys(this.storage ?? {}).filter((key) => key.startsWith(this.prefix));
    const stored = own.map((key) => key.slice(this.prefix.length));
    return [...stored, ...this.#memory.keys()].sort();
  }
}
