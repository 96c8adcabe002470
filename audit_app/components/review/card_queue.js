// The cards that the browser holds, so that the next one shows without asking the server.
import { uniqueId } from "../person.js";
import { PATIENCE_MILLISECONDS, SIZES } from "../pictures.js";
import { ladderExamples } from "./evidence.js";

const FIRST_FETCH = 4;
const CARDS_HELD = 80; // Eight seconds at ten keys a second, which outlasts a restart of the server.
const SETTLED = 3; // The next cards keep their places when the queue changes: their ladders are loaded.
const PARALLEL_LOADS = 3; // Browsers allow six connections; saving must never queue behind images.
const DECISIONS_WATCHED = 30;
const REFRESH_MILLISECONDS = 2500;
const PAUSE_MILLISECONDS = 250;
const LEFT = "ordinal-audit:left";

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
  /** How many cards other tabs hold, and whether another browser reviews under the same name. */
  heldElsewhere = 0;
  namesake = false;
  #tab = uniqueId();
  #ahead = [];
  #passed = new Set();
  #loading = new Set();
  #version = null;
  #refreshing = false;
  #overdue = false;
  #pause = null;
  #dwell = null;

  /**
   * `auditIds` fixes which cards to go through; without it they come from the queue, after `first`.
   * With `split`, that is the queue of one split.
   * `history` is this tab's decisions that still stand, oldest first, each { id, card, decision, who }.
   */
  constructor({ transport, outbox, pictures, signal, auditIds, split, first = [], history = [] }) {
    super();
    Object.assign(this, { transport, outbox, pictures, signal, auditIds, split, first, history });
    const keepUp = () => (document.hidden ? this.#hold() : this.refresh());
    const timer = setInterval(keepUp, REFRESH_MILLISECONDS);
    document.addEventListener("visibilitychange", keepUp, { signal });
    document.defaultView.addEventListener("pagehide", () => this.#leave(), { signal });
    // Back may bring the page to life again. Not sooner: a page that is closing still says that it is hidden.
    const revive = ({ persisted }) => persisted && (this.#tab = uniqueId());
    document.defaultView.addEventListener("pageshow", revive, { signal });
    signal.addEventListener("abort", () => (clearInterval(timer), this.#leave()));
  }

  /** A hidden tab keeps the card on its screen, and lets the others go. */
  #hold(more = {}) {
    const message = { tab: this.#tab, ...this.transport.person(), current: this.current?.id, ...more };
    this.transport.call("hold", message).catch(() => {}); // Unheard, a tab loses its cards in time.
  }

  /** The farewell may come late or never, so whatever this tab shows next repeats it. */
  #leave() {
    this.#hold({ leaving: true });
    sessionStorage.setItem(LEFT, this.#tab);
  }

  /** A colleague who takes over the tab can't undo what was decided under another name. */
  #forgetOthersSteps() {
    const { who } = this.transport.person();
    this.history = this.history.filter((step) => !step.who || step.who.toLowerCase() === who.toLowerCase());
  }

  /** Save a decision on the current card, as it was `shown`, and move on. */
  decide(shown, decision) {
    const id = this.outbox.decide(shown, decision.action, decision.typed, decision.confirmed);
    this.history.push({ id, card: shown, decision, who: this.transport.person().who });
    this.#passed.add(shown.id);
    this.#show(null);
    if (this.#ahead.length < CARDS_HELD / 2 && !this.exhausted) this.refresh();
  }

  /** Take back the last decision, and bring its card back with it as `undone`. */
  undo() {
    this.#forgetOthersSteps();
    if (!this.history.length) return;
    const { id, card, decision } = this.history.pop();
    this.outbox.undo(card.id, { target: id });
    this.#passed.delete(card.id);
    this.#ahead = [this.current, ...this.#ahead].filter((other) => other && other.id !== card.id);
    this.#show({ ...card, undone: decision });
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
    this.#overdue = this.#refreshing;
    if (this.#refreshing || this.signal.aborted) return;
    this.#refreshing = true;
    this.#forgetOthersSteps();
    const first = !this.scale;
    const watched = this.#savedDecisions();
    try {
      const reply = await this.#ask(first ? FIRST_FETCH : CARDS_HELD, watched);
      const lapsed = watched.filter(({ card, decision }) => reply.standing[card.id] !== decision.action);
      this.history = this.history.filter((step) => !lapsed.includes(step));
      this.#take(reply);
      this.problem = "";
    } catch (error) {
      this.problem = error.message;
    }
    this.#refreshing = false;
    this.dispatchEvent(new Event("status"));
    if (first && this.scale) this.refresh();
    else if (this.#overdue) this.refreshSoon();
  }

  /** The latest decision on each recent card, where the workspace has it: it may be undone from elsewhere. */
  #savedDecisions() {
    const latest = new Map(this.history.slice(-DECISIONS_WATCHED).map((step) => [step.card.id, step]));
    for (const { auditId } of this.outbox.operations) latest.delete(auditId);
    // A second or third opinion leaves another person's decision standing.
    return [...latest.values()].filter(({ card }) => !card.purpose?.endsWith("_opinion"));
  }

  #ask(count, watched) {
    // What is still unsaved must not come again; once saved, the server knows to leave it out.
    const unsaved = new Map(this.outbox.operations.map(({ auditId, action }) => [auditId, action]));
    const skip = [...unsaved].filter(([, action]) => action !== "undo").map(([auditId]) => auditId);
    if (!this.auditIds) this.#passed = new Set(skip);
    const settled = this.scale ? this.#ahead.slice(0, SETTLED) : this.first;
    const only = this.auditIds?.filter((id) => !this.#passed.has(id) && id !== this.current?.id);
    const enough = this.exhausted || this.#ahead.length > CARDS_HELD * 0.75;
    return this.transport.call("cards", {
      tab: this.#tab,
      left: sessionStorage.getItem(LEFT),
      ...this.transport.person(),
      count,
      skip,
      split: this.split,
      settled: settled.map(({ id, purpose }) => ({ id, purpose })),
      only: only?.slice(0, count),
      current: this.current?.id,
      rating: this.current?.rating,
      watched: watched.map(({ card }) => card.id),
      version: enough ? this.#version : null,
    });
  }

  #take(reply) {
    const { status, heldElsewhere, namesake } = reply;
    Object.assign(this, { status, heldElsewhere, namesake });
    const { current } = this;
    const theirs = reply.currentDecision;
    const undoing = this.outbox.operations.some(({ auditId }) => auditId === current?.id);
    const newer = current && theirs?.auditId === current.id && theirs.entry > current.revision;
    this.decidedElsewhere = newer && !undoing && !current.undone ? theirs : null;
    if (!reply.cards) return;
    this.#version = reply.version;
    this.scale = reply.scale;
    this.exhausted = reply.exhausted;
    const returned = this.#ahead.filter((card) => card.undone);
    const taken = new Set([...this.#passed, current?.id, ...returned.map((card) => card.id)]);
    const fresh = reply.cards.filter((card) => !taken.has(card.id));
    this.#ahead = [...returned, ...fresh.map((card) => ({ ...card, scale: reply.scale }))];
    if (current) this.#preload();
    else this.#show(null);
  }

  /** Show `card`, or else the next one once its image is here or known to be `missing`. */
  #show(card) {
    const next = card ?? (this.#ahead.length && this.#isReady(this.#ahead[0]) ? this.#ahead.shift() : null);
    this.current = next && { ...next, missing: this.pictures.peek(next.id, SIZES.card) === null };
    this.decidedElsewhere = null;
    this.dispatchEvent(new Event("card"));
    clearTimeout(this.#dwell);
    this.#dwell = setTimeout(() => this.#preloadLadders(), 2 * PATIENCE_MILLISECONDS);
    this.#preload();
  }

  #isReady(card) {
    return !card.hasImage || this.pictures.peek(card.id, SIZES.card) !== undefined;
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
      const others = [...ladderExamples(card, this.blindMode), ...card.relatives];
      for (const other of others) if (other.hasImage) this.pictures.load(other.id, SIZES.thumbnail);
    }
  }

  async #load(card) {
    this.#loading.add(card.id);
    await this.pictures.load(card.id, SIZES.card).done;
    this.#loading.delete(card.id);
    if (this.current || this.signal.aborted) this.#preload();
    else this.#show(null);
  }
}
