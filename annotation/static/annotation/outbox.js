// An answer stays in the browser's storage until the server has acknowledged it, and is sent again until then.
import { Store } from "./storage.js";

const SENT_AT_ONCE = 20;
const TIMEOUT_MS = 20_000;
// The wait doubles with each failure in a row.
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

// Where the server has answered with a refusal, the error has `refused`, and `gone` if the campaign is no more.
export async function post(url, body) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const reply = await response.json();
  if (!response.ok) {
    const error = new Error(reply.detail);
    error.refused = true;
    error.gone = response.status === 404;
    throw error;
  }
  return reply;
}

export class Outbox {
  #busy = false;
  #askedWhileBusy = false;
  #failures = 0;
  #retryTimer;

  // `request` gives the rest of the body. `received` takes each reply, and whether another call follows.
  // `failed` takes each error.
  constructor(url, prefix, { request, received, failed }) {
    this.url = url;
    this.request = request;
    this.received = received;
    this.failed = failed;
    // One key for each answer, so that two tabs never write over each other's.
    this.store = new Store("localStorage", `${prefix}/outbox/`);
    addEventListener("online", () => {
      if (this.#failures) this.sync();
    });
    addEventListener("beforeunload", (event) => {
      if (this.#failures && this.pending().length) event.preventDefault();
    });
  }

  // The submissions that have no receipt yet, oldest first.
  pending() {
    return this.#entries().map((entry) => entry.submission);
  }

  #entries() {
    const entries = this.store.keys().map((key) => ({ key, submission: this.store.get(key) }));
    // Another tab may just have removed one.
    return entries.filter((entry) => entry.submission);
  }

  send(submission) {
    this.store.set(`${Date.now()}/${submission.id}/${submission.revision}`, submission);
    this.sync();
  }

  async sync() {
    if (this.#busy) {
      this.#askedWhileBusy = true;
      return;
    }
    clearTimeout(this.#retryTimer);
    this.#busy = true;
    this.#askedWhileBusy = false;
    const sent = this.#entries().slice(0, SENT_AT_ONCE);
    let reply;
    try {
      reply = await post(this.url, { ...this.request(), submissions: sent.map((entry) => entry.submission) });
    } catch (error) {
      if (!error.refused) this.#retryLater();
      this.failed(error);
      return;
    } finally {
      this.#busy = false;
    }
    this.#failures = 0;
    // A closed campaign gives no receipts. Those answers wait here, in case it is opened again.
    const acknowledged = sent.slice(0, reply.receipts.length);
    for (const { key } of acknowledged) this.store.delete(key);
    const moreFollows = this.#askedWhileBusy || (acknowledged.length > 0 && this.pending().length > 0);
    if (moreFollows) this.sync();
    this.received(reply, moreFollows);
  }

  #retryLater() {
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.#failures, LONGEST_RETRY_MS);
    this.#failures += 1;
    this.#retryTimer = setTimeout(() => this.sync(), wait);
  }
}
