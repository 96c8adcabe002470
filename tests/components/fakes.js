// Stand-ins for the browser and the server. Nothing here waits for real time.
import { webcrypto } from "node:crypto";
import { Unreachable } from "../../audit_app/components/transport.js";

/** Give a test an empty browser, and timers that only `tick` moves. */
export function freshBrowser(test) {
  const advance = fakeTimers(test);
  globalThis.document = Object.assign(new EventTarget(), { hidden: false, defaultView: new EventTarget() });
  globalThis.localStorage = Object.create({
    getItem(key) {
      return this[key] ?? null;
    },
    setItem(key, value) {
      this[key] = value;
    },
    removeItem(key) {
      delete this[key];
    },
  });
  globalThis.sessionStorage = Object.create(Object.getPrototypeOf(localStorage));
  reloadPage();
  // Node 18, which Debian 12 has, lacks these two globals.
  globalThis.crypto ??= webcrypto;
  globalThis.CustomEvent ??= class extends Event {
    constructor(type, { detail }) {
      super(type);
      this.detail = detail;
    }
  };
  return async function tick(milliseconds = 0) {
    await settle();
    advance(milliseconds);
    await settle();
  };
}

/** The runner's fake timers differ between Node 18 and 20. A timer fires at most once for each advance. */
function fakeTimers({ mock }) {
  const timers = new Set();
  let now = 0;
  const start = (repeats) => (run, delay) => {
    const timer = { run, delay, repeats, due: now + delay };
    timers.add(timer);
    return timer;
  };
  mock.method(globalThis, "setTimeout", start(false));
  mock.method(globalThis, "setInterval", start(true));
  for (const name of ["clearTimeout", "clearInterval"])
    mock.method(globalThis, name, (timer) => timers.delete(timer));
  return (milliseconds) => {
    now += milliseconds;
    for (const timer of [...timers].filter(({ due }) => due <= now)) {
      if (timer.repeats) timer.due = now + timer.delay;
      else timers.delete(timer);
      timer.run();
    }
  };
}

export function reloadPage() {
  delete globalThis.ordinalAuditOutboxes;
}

/** Let every promise that can go on do so. */
async function settle() {
  for (let turn = 0; turn < 2000; turn++) await null;
}

/** A transport to a workspace whose queue is `order`. */
export class FakeServer {
  scope = "workspace";
  away = false;
  /** The operations that were saved, each once. */
  log = [];
  requests = [];
  goneImages = new Set();
  imageRequests = [];

  constructor(order = []) {
    this.order = order;
  }

  async call(method, message) {
    this.requests.push(method);
    if (this.away) throw new Unreachable("Not answering.");
    return this[method](message);
  }

  who = "";

  person() {
    return { who: this.who };
  }

  async image(auditId) {
    return auditId;
  }

  decode = async (auditId) => {
    this.imageRequests.push(auditId);
    if (this.away || this.goneImages.has(auditId)) throw new Error("No image.");
    return { auditId };
  };

  get standing() {
    const undone = new Set(this.log.map(({ target }) => target));
    const live = this.log.filter(({ id, action }) => action !== "undo" && !undone.has(id));
    return Object.fromEntries(live.map(({ auditId, action }) => [auditId, action]));
  }

  hold() {
    return {};
  }

  status() {
    return {};
  }

  save({ operations }) {
    this.log.push(...operations.filter(({ id }) => !this.log.some((saved) => saved.id === id)));
    return { done: operations.map(({ id }) => id), refused: [], overwritten: [], problem: "" };
  }

  cards({ count, skip, settled, current, only }) {
    const { standing } = this;
    const queue = new Set([...settled.map(({ id }) => id), ...this.order]);
    const ids = only ?? [...queue].filter((id) => !standing[id] && !skip.includes(id) && id !== current);
    const cards = ids.slice(0, count).map(fakeCard);
    return { status: {}, standing, scale: {}, version: null, exhausted: ids.length < count, cards };
  }
}

export const fakeCard = (id) => ({
  id,
  hasImage: true,
  given: { exact: "62" },
  suggested: { exact: "25" },
  revision: 7,
  ladder: [],
  relatives: [],
});

export const range = (length) => Array.from({ length }, (_, index) => index);
