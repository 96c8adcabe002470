// Reviewing one image at a time. A decision is made on the card on screen, and the next shows at once.
import { button, el, fill, icon, keycap } from "../dom.js";
import { Notices, describe, saveState } from "../feedback.js";
import { listenForKeys } from "../keys.js";
import { outboxFor } from "../outbox.js";
import { Pictures } from "../pictures.js";
import { Scale } from "../scale.js";
import { actionBar } from "./actions.js";
import { chart } from "./chart.js";
import { ladder, relatives, verdict } from "./evidence.js";
import { CardQueue } from "./card_queue.js";
import { openHelp } from "./help.js";
import { reveal, standing } from "./progress.js";
import { Stage } from "./stage.js";

const UNDOS_KEPT_ON_RELOAD = 30;
const BLIND_SETTING = "ordinal-audit:blind";
const ARROWS = { ArrowLeft: [-1, false], ArrowRight: [1, false], ArrowDown: [-1, true], ArrowUp: [1, true] };

export class ReviewPanel {
  #notices = new Notices();
  #standing = el(".row.standing");
  #body = el(".review-body");
  #strip = el(".row.reveal");
  #warning = el("p.warning", { role: "alert" });
  #picker = null;
  #help = null;
  #confirming = null;
  #round = null;

  /**
   * Options: `keyTarget` hears the keys (by default the panel, while it has the focus); `go(page)` opens a
   * page of the app; `auditIds` are reviewed instead of the queue; `onClose` adds a way out; `signal` ends it all.
   */
  constructor(transport, { signal, keyTarget, go, auditIds, onClose }) {
    Object.assign(this, { go, onClose, outbox: outboxFor(transport), pictures: new Pictures(transport) });
    this.memoryKey = auditIds ? null : `ordinal-audit:review:${transport.scope}`;
    const { played = [], first = [] } =
      JSON.parse(this.memoryKey && sessionStorage.getItem(this.memoryKey)) ?? {};
    this.played = played;
    this.stage = new Stage(this.pictures);
    this.cards = new CardQueue({
      transport,
      outbox: this.outbox,
      pictures: this.pictures,
      signal,
      auditIds,
      first,
    });
    this.cards.blindMode = localStorage.getItem(BLIND_SETTING) === "true";
    this.blindButton = button(
      ".quiet",
      { onclick: () => this.#toggleBlind(), title: "Hide suggestions until you have answered (B)" },
      icon("blind"),
      "Blind",
    );
    const header = el(
      "header.row",
      {},
      el("h1", {}, "Review"),
      this.#standing,
      el(".spacer"),
      saveState(this.outbox, signal),
      this.blindButton,
      button(".quiet", { onclick: () => this.#toggleHelp() }, "Help", keycap("?")),
      onClose && button(".quiet", { onclick: onClose, "aria-label": "Back to the gallery" }, icon("close")),
    );
    this.node = el(
      ".panel.review",
      { tabindex: 0, "data-lm-suppress-shortcuts": "true" },
      header,
      this.#body,
      this.#strip,
      this.#notices.node,
    );

    if (!onClose) this.#notices.watch(this.outbox, signal);
    this.outbox.addEventListener("saved", () => this.cards.refreshSoon(), { signal });
    this.cards.addEventListener("card", () => this.#showCard());
    this.cards.addEventListener("status", () => this.#onStatus());
    this.node.addEventListener("pointerdown", () => keyTarget || this.node.focus({ preventScroll: true }));
    listenForKeys(keyTarget ?? this.node, signal, (key, event) => this.#onKey(key, event));
    this.#showCard();
    this.outbox.send().then(() => this.cards.refresh());
  }

  get #blind() {
    return this.cards.blindMode || this.cards.current.check;
  }

  #onKey(key, event) {
    if (this.#help?.open) return key === "?" && (this.#toggleHelp(), true);
    const always = {
      z: () => this.#undo(),
      "Control+z": () => this.#undo(),
      "?": () => this.#toggleHelp(),
      b: () => this.#toggleBlind(),
    };
    const onCard = {
      a: () => this.#decide("accept"),
      k: () => this.#decide("reject"),
      x: () => this.#decide("exclude"),
      u: () => this.#decide("unsure"),
      Enter: () => this.#set(),
      " ": () => this.stage.toggleZoom(),
    };
    if (this.cards.current && this.#picker.spell(key, key in always || key in onCard)) return true;
    if (key in always) return (always[key](), true);
    if (!this.cards.current) return false;
    const inField = event.composedPath()[0].matches?.("input.picker");
    if (key in onCard) onCard[key]();
    else if (key === "Escape" && this.#picker.field.value) this.#picker.pick(null);
    else if (key in ARROWS) this.#step(...ARROWS[key]);
    else if (/^([\d.,-]|Backspace)$/.test(key) && !inField) this.#picker.type(key);
    else return false;
    return true;
  }

  #decide(action, value = null) {
    const card = { ...this.cards.current, blind: this.#blind };
    if (action === "accept" && card.blind) {
      return void this.#notices.show(
        "A blind card has no suggestion to accept. Keep its label (K), or set another.",
      );
    }
    const labels = {
      accept: card.suggested,
      reject: card.given,
      set: { value, text: value !== null && this.#picker.text },
    };
    const decision = { action, ...labels[action] };
    const id = this.outbox.decide(card, action, action === "set" ? decision.text : null);
    this.#notices.clearPassing();
    this.played.push({ id, card, decision });
    this.cards.advance();
  }

  #set() {
    const { value, scale, field } = this.#picker;
    if (value === null) {
      this.#notices.show(
        field.value
          ? "That is not a label on this scale."
          : "Type a label or step to one with the arrows, then press Enter.",
      );
    } else if (!scale.contains(value) && this.#confirming !== value) {
      this.#confirming = value;
      this.#notices.show(
        `${value} is outside the given labels, ${scale.hint}. Press Enter again if you mean it.`,
      );
    } else {
      this.#decide("set", value);
    }
  }

  #step(direction, large) {
    const card = this.cards.current;
    const start = this.#picker.value ?? (this.#blind ? card.given : card.suggested).value;
    this.#picker.pick(this.#picker.scale.step(start, direction, large));
  }

  #undo() {
    const last = this.played.pop();
    if (!last) return;
    this.outbox.undo(last.card.id, { target: last.id });
    this.cards.putBack({ ...last.card, returned: true });
  }

  #toggleBlind() {
    this.cards.blindMode = !this.cards.blindMode;
    localStorage.setItem(BLIND_SETTING, this.cards.blindMode);
    this.#showCard();
  }

  #toggleHelp() {
    if (this.#help?.open) this.#help.close();
    else this.#help = openHelp(this.node);
  }

  async #retrain() {
    await this.outbox.send();
    await this.cards.transport.call("retrain", {}).catch((error) => this.#notices.show(error.message));
    this.cards.refresh();
  }

  #onStatus() {
    const { status } = this.cards;
    if (status) {
      fill(
        this.#standing,
        standing(status, { onRetrain: () => this.#retrain(), onStop: () => this.go?.("export") }),
      );
      if (status.round > (this.#round ?? Infinity))
        this.#notices.show(`Round ${status.round} is ready. The next cards come from it.`);
      this.#round = status.round;
    }
    if (this.cards.current) this.#showWarning();
    else this.#showCard();
  }

  #showWarning() {
    const { current, decidedElsewhere } = this.cards;
    const warning =
      (decidedElsewhere &&
        `Just decided elsewhere: ${describe(decidedElsewhere)}. Yours would replace that.`) ||
      (current.decision && `Already decided: ${describe(current.decision)}. A new decision replaces that.`) ||
      (current.conflict !== null &&
        `Its label was ${current.conflict} when it was decided, and the file has changed since.`);
    fill(this.#warning, warning).hidden = !warning;
  }

  #showCard() {
    const card = this.cards.current;
    const hadFocus = this.node.matches(":focus-within");
    this.#confirming = null;
    this.blindButton.setAttribute("aria-pressed", this.cards.blindMode);
    fill(this.#body, card ? this.#cardView(card) : this.#waitingView());
    fill(
      this.#strip,
      reveal(this.played.at(-1), this.pictures, () => this.#undo()),
    );
    if (hadFocus && !this.node.matches(":focus-within")) this.node.focus({ preventScroll: true });
    if (!this.memoryKey || (!this.cards.scale && !card)) return;
    const first = card ? [{ id: card.id, check: card.check }] : [];
    sessionStorage.setItem(
      this.memoryKey,
      JSON.stringify({ played: this.played.slice(-UNDOS_KEPT_ON_RELOAD), first }),
    );
  }

  #cardView(card) {
    const blind = this.#blind;
    const scale = new Scale(card.scale);
    const handlers = {
      blind,
      pictures: this.pictures,
      onCompare: (other) => this.stage.compare(other),
      onPick: (value) => this.#picker.pick(value),
      onSet: () => this.#set(),
    };
    const drawn = chart(card, scale, handlers);
    const bar = actionBar(card, scale, {
      ...handlers,
      onDecide: (action) => this.#decide(action),
      onStep: (direction) => this.#step(direction),
      onPicked: drawn.showPick,
    });
    this.#picker = bar.picker;
    this.stage.show(card);
    this.#showWarning();
    return [
      el(
        "article.card",
        { "data-current-audit-id": card.id, "data-blind": String(blind) },
        el(".stage-frame", {}, this.stage.node, this.#warning),
        el(
          ".evidence",
          {},
          verdict(card, blind),
          drawn.node,
          ladder(card, blind, handlers),
          relatives(card, handlers),
        ),
      ),
      bar.node,
    ];
  }

  #waitingView() {
    const { problem, finished } = this.cards;
    if (problem) return el(".blank", {}, el("h2", {}, "Waiting for the next images"), el("p", {}, problem));
    if (!finished) return el(".blank", { "aria-busy": "true" }, el("p", {}, "Fetching images…"));
    if (this.onClose) {
      return el(
        ".blank",
        {},
        el("h2", {}, "That was the last of these"),
        button(".primary", { onclick: this.onClose }, "Back to the gallery"),
      );
    }
    return el(
      ".blank",
      {},
      el("h2", {}, "Every image has a decision"),
      el("p", {}, "Your corrected labels are ready to export."),
      this.go && button(".primary", { onclick: () => this.go("export") }, "Go to Export"),
    );
  }
}
