// The cards that the browser holds, so that the next one shows without asking the server.
import { PATIENCE_MILLISECONDS, SIZES } from "../pictures.js";
import { ladderExamples } from "./evidence.js";

const FIRST_DEAL = 4;
const FULL_HAND = 80; // Eight seconds at ten keys a second, which outlasts a restart of the server.
const SETTLED = 3; // The next cards keep their places when the queue changes: their ladders are loaded.
const PARALLEL_LOADS = 3; // Browsers allow six connections; saving must never queue behind images.
const REFRESH_MILLISECONDS = 2500;
const PAUSE_MILLISECONDS = 250;

/** Events: "card" when the current card changes, "status" after each word from the server. */
export class CardQueue extends EventTarget {
  current = null;
  scale = null;
  status = null;
  problem = "";
  blindMode = false;
  /** Whether the server has nothing more to offer. */
  exhausted = false;
  /** What someone else has decided about the current card since it appeared. */
  decidedElsewhere = null;
  #ahead = [];
  #played = new Set();
  #loading = new Set();
  #unloadable = new Set();
  #version = null;
  #refreshing = false;
  #pause = null;
  #dwell = null;

  /** `auditIds` fixes which cards to go through; without it they come from the queue, after `first`. */
  constructor({ transport, outbox, pictures, signal, auditIds, first = [] }) {
    super();
    Object.assign(this, { transport, outbox, pictures, signal, auditIds, first });
    const timer = setInterval(() => document.hidden || this.refresh(), REFRESH_MILLISECONDS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /** Move on from the current card. */
  advance() {
    this.#played.add(this.current.id);
    this.#show(null);
    if (this.#ahead.length < FULL_HAND / 2 && !this.exhausted) this.refresh();
  }

  /** Bring back a card whose decision was undone. */
  putBack(card) {
    this.#played.delete(card.id);
    this.#ahead = [this.current, ...this.#ahead].filter((other) => other && other.id !== card.id);
    this.#show(card);
  }

  get finished() {
    return this.exhausted && !this.current && !this.#ahead.length;
  }

  /** Refresh at the reviewer's next pause. */
  refreshSoon() {
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.refresh(), PAUSE_MILLISECONDS);
  }

  /** Take in new scores, a new round and other people's decisions. The card on screen never changes. */
  async refresh() {
    if (this.#refreshing || this.signal.aborted) return;
    this.#refreshing = true;
    const first = !this.scale;
    try {
      this.#take(await this.#ask(first ? FIRST_DEAL : FULL_HAND));
      this.problem = "";
    } catch (error) {
      this.problem = error.message;
    }
    this.#refreshing = false;
    this.dispatchEvent(new Event("status"));
    if (first && this.scale) this.refresh();
  }

  #ask(count) {
    // What is still unsaved must not be dealt again; once saved, the server knows to leave it out.
    const unsaved = new Map(this.outbox.operations.map(({ auditId, action }) => [auditId, action]));
    const skip = [...unsaved].filter(([, action]) => action !== "undo").map(([auditId]) => auditId);
    if (!this.auditIds) this.#played = new Set(skip);
    const settled = this.scale ? this.#ahead.slice(0, SETTLED) : this.first;
    const only = this.auditIds?.filter((id) => !this.#played.has(id) && id !== this.current?.id);
    const enough = this.exhausted || this.#ahead.length > FULL_HAND * 0.75;
    return this.transport.call("cards", {
      count,
      skip,
      settled: settled.map(({ id, check }) => ({ id, check })),
      only: only?.slice(0, count),
      current: this.current?.id,
      version: enough ? this.#version : null,
    });
  }

  #take(reply) {
    this.status = reply.status;
    const { current } = this;
    const theirs = reply.currentDecision;
    const undoing = this.outbox.operations.some(({ auditId }) => auditId === current?.id);
    const newer = current && theirs?.auditId === current.id && theirs.entry > current.revision;
    this.decidedElsewhere = newer && !undoing && !current.returned ? theirs : null;
    if (!reply.cards) return;
    this.#version = reply.version;
    this.scale = reply.scale;
    this.exhausted = reply.exhausted;
    const returned = this.#ahead.filter((card) => card.returned);
    const taken = new Set([...this.#played, current?.id, ...returned.map((card) => card.id)]);
    const dealt = reply.cards.filter((card) => !taken.has(card.id));
    this.#ahead = [...returned, ...dealt.map((card) => ({ ...card, scale: reply.scale }))];
    if (current) this.#preload();
    else this.#show(null);
  }

  /** Show `card`, or else the next one, but only once its image is here: nobody decides on a blank. */
  #show(card) {
    const next = this.#ahead[0];
    this.current = card ?? (next && this.#isReady(next) ? this.#ahead.shift() : null);
    this.decidedElsewhere = null;
    this.dispatchEvent(new Event("card"));
    clearTimeout(this.#dwell);
    this.#dwell = setTimeout(() => this.#preloadLadders(), 2 * PATIENCE_MILLISECONDS);
    this.#preload();
  }

  #isReady(card) {
    return !card.hasImage || this.#unloadable.has(card.id) || this.pictures.has(card.id, SIZES.card);
  }

  #preload() {
    if (this.signal.aborted) return;
    for (const card of this.#ahead) {
      if (this.#loading.size >= PARALLEL_LOADS) break;
      if (!this.#isReady(card) && !this.#loading.has(card.id)) this.#load(card);
    }
  }

  #preloadLadders() {
    for (const card of this.#ahead.slice(0, SETTLED)) {
      const others = [...ladderExamples(card, card.check || this.blindMode), ...card.relatives];
      for (const other of others) if (other.hasImage) this.pictures.load(other.id, SIZES.thumbnail);
    }
  }

  async #load(card) {
    this.#loading.add(card.id);
    const image = await this.pictures.load(card.id, SIZES.card).done;
    // A file that has gone is shown as missing; a server that has gone is waited for.
    const serverAnswers = image || (await this.transport.call("status", {}).catch(() => false));
    if (!image && serverAnswers && !(await this.pictures.load(card.id, SIZES.card).done)) {
      this.#unloadable.add(card.id);
    }
    this.#loading.delete(card.id);
    if (!serverAnswers) this.#version = null;
    else if (this.current) this.#preload();
    else this.#show(null);
  }
}
