// What must outlive a reload. Where the browser refuses storage, as in some frames, it lasts as long as the page.
export class Store {
  #memory = new Map();

  constructor(kind, prefix) {
    this.prefix = prefix;
    this.storage = this.#try(() => prefix && window[kind]);
  }

  #try(action) {
    try {
      return action();
    } catch {
      return undefined;
    }
  }

  get(key) {
    return JSON.parse(this.#memory.get(key) ?? this.#try(() => this.storage.getItem(this.prefix + key)) ?? "null");
  }

  set(key, value) {
    const text = JSON.stringify(value);
    const stored = this.#try(() => (this.storage.setItem(this.prefix + key, text), true));
    if (stored) this.#memory.delete(key);
    else this.#memory.set(key, text);
  }

  delete(key) {
    this.#memory.delete(key);
    this.#try(() => this.storage.removeItem(this.prefix + key));
  }

  keys() {
    const own = Object.keys(this.storage || {}).filter((key) => key.startsWith(this.prefix));
    return [...own.map((key) => key.slice(this.prefix.length)), ...this.#memory.keys()].sort();
  }
}
