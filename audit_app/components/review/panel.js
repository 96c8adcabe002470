// Reviewing one image at a time. A decision is made on the card on screen, and the next shows at once.
import { button, counted, el, fill, icon, keycap } from "../dom.js";
import { Notices, describe, saveState } from "../feedback.js";
import { listenForKeys } from "../keys.js";
import { outboxFor } from "../outbox.js";
import { Pictures } from "../pictures.js";
import { Scale } from "../scale.js";
import { actionBar, objection } from "./actions.js";
import { chart } from "./chart.js";
import { ladder, relatives, verdict } from "./evidence.js";
import { CardQueue } from "./card_queue.js";
import { openHelp } from "./help.js";
import { lastStep, news, standing } from "./progress.js";
import { Stage } from "./stage.js";

const UNDOS_KEPT_ON_RELOAD = 30;
const BLIND_SETTING = "ordinal-audit:blind";
const ARROWS = { ArrowLeft: [-1, false], ArrowRight: [1, false], ArrowDown: [-1, true], ArrowUp: [1, true] };

export class ReviewPanel {
  #notices = new Notices();
  #standing = el(".row.standing");
  #body = el(".review-body");
  #lastStep = el(".row.last-step");
  #undoButton = button(".quiet", { onclick: () => this.cards.undo() });
  #warning = el("p.warning", { role: "alert" });
  /** The current card as it is on screen, and its scale. */
  #shown = null;
  #scale = null;
  #picker = null;
  #help = null;
  #confirming = null;
  #announced = null;
  #stepsShown = 0;
  #toldOfNamesake = false;

  /**
   * Options: `keyTarget` hears the keys (by default the panel, while it has the focus); `go(page)` opens a
   * page of the app; `auditIds` are reviewed instead of the queue, or else one `split`;
   * `onClose` adds a way out; `signal` ends it all.
   */
  constructor(transport, { signal, keyTarget, go, auditIds, split, onClose }) {
    Object.assign(this, {
      go,
      onClose,
      outbox: outboxFor(transport),
      pictures: new Pictures(transport, signal),
    });
    this.memoryKey = auditIds ? null : `ordinal-audit:cards:${transport.scope}${split ? `:${split}` : ""}`;
    const { history, first } = JSON.parse(this.memoryKey && sessionStorage.getItem(this.memoryKey)) ?? {};
    this.stage = new Stage(this.pictures);
    this.cards = new CardQueue({
      transport,
      outbox: this.outbox,
      pictures: this.pictures,
      signal,
      auditIds,
      split,
      first,
      history,
    });
    this.cards.blindMode = localStorage.getItem(BLIND_SETTING) === "true";
    this.blindButton = button(
      ".quiet",
      { onclick: () => this.#toggleBlind(), title: "Hide suggestions until you have answered" },
      icon("blind"),
      "Blind",
    );
    const header = el(
      "header.row",
      {},
      el("h1", {}, split ? `Review “${split}”` : "Review"),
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
      el(".row.reveal", {}, this.#lastStep, this.#notices.node, this.#undoButton),
    );

    this.#notices.watch(this.outbox, signal);
    this.outbox.addEventListener("saved", () => this.cards.refreshSoon(), { signal });
    this.cards.addEventListener("card", () => this.#showCard());
    this.cards.addEventListener("status", () => this.#onStatus());
    this.node.addEventListener("pointerdown", () => keyTarget || this.node.focus({ preventScroll: true }));
    listenForKeys(keyTarget ?? this.node, signal, (key, event) => this.#onKey(key, event));
    this.#showCard();
    this.outbox.send().then(() => this.cards.refresh());
  }

  #onKey(key, event) {
    if (this.#help?.open) return key === "?" && (this.#toggleHelp(), true);
    const card = this.#shown;
    const inField = event.composedPath()[0].matches?.("input.picker");
    if (card && !inField && this.#picker.type(key, event)) return true;
    const command = key === "Control+z" ? "undo" : this.#scale?.commandOf(key);
    if (command === "undo") this.cards.undo();
    else if (command === "blind") this.#toggleBlind();
    else if (key === "?") this.#toggleHelp();
    else if (!card) return false;
    else if (command) this.#decide(command);
    else if (key === "Enter") this.#set();
    else if (key === " ") this.stage.toggleZoom();
    else if (key === "Escape" && !this.#picker.empty) this.#picker.pick(null);
    else if (key in ARROWS) this.#step(...ARROWS[key]);
    else return false;
    return true;
  }

  /** `typed` is the label that she picked, as { value, text }. */
  #decide(action, typed = null) {
    const card = this.#shown;
    const refusal = objection(card, action);
    if (refusal) return void this.#notices.show(refusal);
    const { value, text } = { accept: card.suggested, reject: card.given }[action] ?? typed ?? {};
    this.#notices.clearPassing();
    const confirmed = typed?.value === this.#confirming;
    this.cards.decide(card, { action, value, text, typed: typed?.text, confirmed });
  }

  #set() {
    const { value, scale, empty } = this.#picker;
    if (value === null) {
      this.#notices.show(
        empty
          ? "Type a label, or step to one with the arrows. Then press Enter."
          : "That is not a label on this scale. Esc clears it.",
      );
    } else if (!scale.contains(value) && this.#confirming !== value) {
      this.#confirming = value;
      this.#notices.show(scale.beyondEnds(value));
    } else {
      this.#decide(this.#shown.rating ? "rate" : "set", { value, text: this.#picker.text });
    }
  }

  #step(direction, large) {
    const { blind, given, suggested } = this.#shown;
    const start = this.#picker.value ?? (blind ? given : suggested)?.value ?? this.#scale.valueAt(0.5);
    this.#picker.pick(this.#scale.step(start, direction, large));
  }

  #toggleBlind() {
    this.cards.blindMode = !this.cards.blindMode;
    localStorage.setItem(BLIND_SETTING, this.cards.blindMode);
    this.#showCard();
  }

  #toggleHelp() {
    if (this.#help?.open) this.#help.close();
    else if (this.#scale) this.#help = openHelp(this.node, this.#scale);
  }

  async #retrain() {
    await this.outbox.send();
    await this.cards.transport.call("retrain", {}).catch((error) => this.#notices.show(error.message));
    this.cards.refresh();
  }

  #onStatus() {
    const { status } = this.cards;
    if (status && JSON.stringify(status) !== JSON.stringify(this.#announced)) {
      fill(this.#standing, standing(status, { onRetrain: () => this.#retrain(), go: this.go }));
      const text = this.#announced && news(this.#announced, status);
      if (text) this.#notices.show(text);
      this.#announced = status;
    }
    if (this.cards.namesake && this.go && !this.#toldOfNamesake) {
      this.#toldOfNamesake = true;
      this.#notices.show("Another browser is reviewing under this name. Not you? Give yours in the sidebar.");
    }
    if (!this.cards.current) return this.#showCard();
    this.#showWarning();
    if (this.cards.history.length !== this.#stepsShown) this.#showLastStep();
  }

  #showWarning() {
    const { current, decidedElsewhere } = this.cards;
    const warning =
      (decidedElsewhere &&
        `Just decided elsewhere: ${describe(decidedElsewhere)}. Yours would replace that.`) ||
      (current.missing &&
        "This image can't be opened: its file is gone or damaged. Exclude it, or pass it as unsure.") ||
      (current.decision && `Already decided: ${describe(current.decision)}. A new decision replaces that.`) ||
      (current.rated && `Rated ${current.rated} blind. A rating changes no label, so decide on it now.`) ||
      (current.conflict != null &&
        `Its label was ${current.conflict} when it was decided, and the file has changed since.`);
    fill(this.#warning, warning).hidden = !warning;
  }

  #showCard() {
    const { current, blindMode } = this.cards;
    const hadFocus = this.node.matches(":focus-within");
    this.#confirming = null;
    this.#shown = current && { ...current, blind: blindMode || current.rating };
    if (current) this.#scale = new Scale(current.scale);
    this.blindButton.setAttribute("aria-pressed", blindMode);
    fill(this.#body, current ? this.#cardView(this.#shown, this.#scale) : this.#waitingView());
    this.#showLastStep();
    if (hadFocus && !this.node.matches(":focus-within")) this.node.focus({ preventScroll: true });
  }

  #showLastStep() {
    const { current, history, scale } = this.cards;
    this.#stepsShown = history.length;
    const key = this.#scale?.keys.undo;
    const hint = el("span.muted", {}, "To set a label, type it and press Enter.");
    fill(this.#lastStep, lastStep(this.cards, this.pictures) ?? hint);
    fill(this.#undoButton, icon("undo"), "Undo", key ? keycap(key) : null).disabled = !history.length;
    if (!this.memoryKey || !(scale || current)) return;
    const first = current ? [{ id: current.id, purpose: current.purpose }] : [];
    const memory = { history: history.slice(-UNDOS_KEPT_ON_RELOAD), first };
    sessionStorage.setItem(this.memoryKey, JSON.stringify(memory));
  }

  #cardView(card, scale) {
    const handlers = {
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
        {
          "data-current-audit-id": card.id,
          "data-blind": String(Boolean(card.blind)),
          "data-rating": card.rating,
        },
        el(".stage-frame", {}, this.stage.node, this.#warning),
        el(".evidence", {}, verdict(card), drawn.node, ladder(card, handlers), relatives(card, handlers)),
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
    if (this.cards.heldElsewhere) {
      return el(
        ".blank",
        {},
        el("h2", {}, `Other tabs have the last ${counted(this.cards.heldElsewhere, "image")}`),
        el("p", {}, "They come here if those tabs are closed."),
      );
    }
    if (this.cards.status.round === 0) {
      return el(
        ".blank",
        {},
        el("h2", {}, "That was the last of the fast look"),
        el("p", {}, "The rest follows when the round ends."),
      );
    }
    return el(
      ".blank",
      {},
      el("h2", {}, "Every image has an answer"),
      el("p", {}, "Your corrected labels are ready to export."),
      this.go && button(".primary", { onclick: () => this.go("export") }, "Go to Export"),
    );
  }
}
