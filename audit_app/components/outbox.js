// Decisions on their way to the workspace. Each is stored in the browser before anything else happens,
// and is sent until the server acknowledges it. The server ignores repeats, so any tab may send any of them.
import { uniqueId } from "./person.js";

const RETRY_MILLISECONDS = 700;
const OPERATIONS_PER_REQUEST = 200;

/** The page's one outbox for a workspace. It outlives components, so leaving a page doesn't stop it. */
export function outboxFor(transport) {
  const outboxes = (globalThis.ordinalAuditOutboxes ??= new Map());
  if (!outboxes.has(transport.scope)) outboxes.set(transport.scope, new Outbox(transport));
  const outbox = outboxes.get(transport.scope);
  outbox.transport = transport;
  outbox.send();
  return outbox;
}

/** Events: "change" when the count or the problem changes, "saved" with the server's reply. */
class Outbox extends EventTarget {
  session = uniqueId();
  problem = "";
  #unsaved = new Map();
  #sending = null;
  #lastOrder = 0;

  constructor(transport) {
    super();
    this.transport = transport;
    this.prefix = `ordinal-audit:outbox:${transport.scope}:`;
    for (const key of Object.keys(localStorage).filter((name) => name.startsWith(this.prefix))) {
      const operation = JSON.parse(localStorage.getItem(key));
      if (!operation) continue; // Another tab has just sent it.
      this.#unsaved.set(operation.id, operation);
      this.#lastOrder = Math.max(this.#lastOrder, operation.order);
    }
  }

  get operations() {
    return [...this.#unsaved.values()].sort((a, b) => a.order - b.order);
  }

  /**
   * Decide on an image as it is on screen. `confirmed` says that she means a `label` outside the scale.
   * Returns the id by which the decision can be undone.
   */
  decide(shown, action, label = null, confirmed = false) {
    const value = action === "accept" ? shown.suggested.exact : label;
    const suggestion = shown.blind ? null : shown.suggested?.exact;
    const seen = { shown: suggestion, given: shown.given?.exact, seenRevision: shown.revision };
    const secondOpinion = shown.purpose === "second_opinion";
    return this.#add({ auditId: shown.id, action, value, confirmed, secondOpinion, ...seen });
  }

  /** Take back a decision, named by `{ target }` (its id here) or `{ entry }` (its number in the log). */
  undo(auditId, decision) {
    this.#add({ auditId, action: "undo", ...decision });
  }

  /** Resolves when the outbox is empty or the server can't be reached. */
  send() {
    if (this.#unsaved.size) this.#sending ??= this.#sendAll();
    return this.#sending ?? Promise.resolve();
  }

  #add(fields) {
    this.#lastOrder = Math.max(this.#lastOrder + 1, Date.now());
    const { who } = this.transport.person();
    const operation = { ...fields, id: uniqueId(), who, session: this.session, order: this.#lastOrder };
    localStorage.setItem(this.prefix + operation.id, JSON.stringify(operation));
    this.#unsaved.set(operation.id, operation);
    this.dispatchEvent(new Event("change"));
    this.send();
    return operation.id;
  }

  async #sendAll() {
    while (this.#unsaved.size) {
      const operations = this.operations.slice(0, OPERATIONS_PER_REQUEST);
      let reply;
      try {
        reply = await this.transport.call("save", { operations });
      } catch (error) {
        reply = { done: [], refused: [], overwritten: [], problem: error.message };
      }
      for (const id of reply.done) {
        this.#unsaved.delete(id);
        localStorage.removeItem(this.prefix + id);
      }
      this.problem = reply.problem;
      this.dispatchEvent(new Event("change"));
      if (reply.done.length) this.dispatchEvent(new CustomEvent("saved", { detail: reply }));
      if (this.problem) break;
    }
    this.#sending = null;
    if (this.problem) setTimeout(() => this.send(), RETRY_MILLISECONDS);
  }
}
