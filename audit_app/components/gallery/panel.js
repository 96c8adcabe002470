// Reviewing many images at a time. A decided tile stays where it is until the next search.
import { button, counted, el, fill, icon, openDialog } from "../dom.js";
import { Notices, saveState } from "../feedback.js";
import { listenForKeys } from "../keys.js";
import { outboxFor } from "../outbox.js";
import { Picker } from "../picker.js";
import { Pictures } from "../pictures.js";
import { ReviewPanel } from "../review/panel.js";
import { Scale } from "../scale.js";
import { Expired, Unreachable, waitForServer } from "../transport.js";
import { openBulk } from "./bulk.js";
import { Filters } from "./filters.js";
import { Grid, TILES_PER_FETCH } from "./grid.js";
import { Selection } from "./selection.js";
import { summary } from "./summary.js";
import { ACTION_NAMES, Tile } from "./tile.js";

const BACK_OFF_MILLISECONDS = 2000;

export class GalleryPanel {
  #searches = 0;
  #opening = false;
  #undos = [];
  #selection = new Selection();
  #notices = new Notices();
  #toolbar = el(".toolbar");
  #summary = el(".row.summary");
  #grid;

  /**
   * Options: `subset` names images kept by core.review.subsets, with their `title`; `compact` suits a narrow
   * column; `keyTarget`, `go` and `signal` are as for ReviewPanel.
   */
  constructor(transport, { signal, keyTarget, go, subset, title, compact }) {
    Object.assign(this, {
      transport,
      signal,
      go,
      subset,
      outbox: outboxFor(transport),
      pictures: new Pictures(transport, signal),
    });
    this.#grid = new Grid({
      transport,
      makeTile: (item) => new Tile(item, this),
      onAdded: () => this.#showSelection(),
      onFailure: (error, retry) => this.#recover(error, retry),
    });
    this.memoryKey = `ordinal-audit:gallery:${transport.scope}:${subset ?? ""}`;
    const leave =
      go &&
      button(
        ".quiet",
        { onclick: () => go("gallery"), "aria-label": "Show the whole data set" },
        icon("close"),
      );
    const header = el(
      "header.row",
      {},
      !compact && el("h1", {}, "Gallery"),
      title && el(".row.subset", {}, el("b.clip", { title }, title), !compact && leave),
      el(".spacer"),
      saveState(this.outbox, signal),
    );
    this.node = el(
      `.panel.gallery${compact ? ".compact" : ""}`,
      { tabindex: 0, "data-lm-suppress-shortcuts": "true" },
      header,
      this.#toolbar,
      this.#summary,
      this.#grid.node,
      this.#notices.node,
    );
    this.#notices.watch(this.outbox, signal);
    // Buttons take no focus, so a filter would keep it, and with it the next key.
    this.node.addEventListener("pointerdown", ({ target }) => {
      if (!target.closest("input, select, dialog")) this.#takeKeys();
    });
    listenForKeys(keyTarget ?? this.node, signal, (key, event) => this.#onKey(key, event));
    this.#start();
  }

  get selecting() {
    return this.#selection.count(this.#grid.total) > 0;
  }

  /** `picker` holds the label to set. */
  decide(tile, action, picker) {
    const before = tile.item;
    if (!tile.allows(action)) return;
    if (action === "set" && !this.scale.contains(picker.value) && picker.confirmed !== picker.value) {
      picker.confirmed = picker.value;
      return void this.#notices.show(this.scale.beyondEnds(picker.value));
    }
    const text = { accept: before.suggested?.text, reject: before.given.text, set: picker?.text }[action];
    const target = this.outbox.decide(
      before,
      action,
      action === "set" ? text : null,
      picker?.confirmed !== undefined,
    );
    tile.update({ ...before, decision: { action, text, target, before } });
    this.#undos.push({ auditId: before.id, target });
    if (this.#grid.current === tile) this.#grid.moveCursor(1);
    this.#takeKeys();
    this.#showSummary();
  }

  undoTile(tile) {
    const { target, entry } = tile.item.decision;
    this.#undos = this.#undos.filter((undo) => !target || undo.target !== target);
    this.#undo({ auditId: tile.item.id, ...(target ? { target } : { entry }) });
  }

  select(tile, event) {
    this.#selection.toggle(
      this.#grid.tiles.map(({ item }) => item.id),
      this.#grid.tiles.indexOf(tile),
      event.shiftKey,
    );
    this.#showSelection();
  }

  /** Go through this image and then the search's other undecided ones, with the whole card. */
  async open(tile) {
    const { id, name, problem, suggested } = tile.item;
    if (!suggested) return void this.#notices.show(`${name} was set aside: ${problem}.`);
    if (this.#opening) return;
    this.#opening = true;
    await this.outbox.send();
    const reply = await this.#ask("following", { results: this.#grid.results, auditId: id });
    this.#opening = false;
    if (!reply) return;
    const { auditIds } = reply;
    const closed = new AbortController();
    const signal = AbortSignal.any([closed.signal, this.signal]);
    const review = new ReviewPanel(this.transport, { signal, auditIds, onClose: () => dialog.close() });
    const dialog = openDialog(this.node, ".one-by-one", review.node);
    review.node.focus();
    dialog.addEventListener("close", () => {
      closed.abort();
      this.#takeKeys();
      this.#undos.push(...review.cards.history.map(({ id, card }) => ({ auditId: card.id, target: id })));
      this.#reload();
    });
  }

  async #start() {
    try {
      const { scale, columns, confidence, views } = await this.transport.call("options", {});
      this.scale = new Scale(scale);
      this.usualConfidence = confidence;
      const saved = JSON.parse(sessionStorage.getItem(this.memoryKey)) ?? {
        show: this.subset ? "all" : "suspects",
      };
      const choicesOf = (column) => this.transport.call("choices", { column });
      this.filters = new Filters({
        scale: this.scale,
        columns,
        views,
        saved,
        choicesOf,
        onChange: () => this.#search(),
        onDone: () => this.#takeKeys(),
      });
      fill(this.#toolbar, this.filters.bar, this.filters.details);
      this.#search();
    } catch (error) {
      this.#showFailure(error, () => this.#start());
    }
  }

  async #search() {
    const search = ++this.#searches;
    sessionStorage.setItem(this.memoryKey, JSON.stringify(this.filters.state));
    try {
      await this.outbox.send();
      const found = await this.transport.call("search", {
        query: this.filters.query,
        subset: this.subset,
        count: TILES_PER_FETCH,
      });
      if (search !== this.#searches) return;
      this.#selection.setAll(false);
      this.showsSolRule = this.filters.query.show === "sol";
      this.#grid.show(found);
      if (found.total) return;
      const noSuspects = this.filters.query.show === "suspects" && !this.filters.narrowed;
      const [title, hint] = noSuspects
        ? ["No suspects are waiting", "Other labels may still be wrong. Review goes on with those."]
        : ["No image matches", "Loosen the filters, or look at every image."];
      this.#grid.showBlank(title, hint, "Show all images", () => this.filters.clear("all"));
    } catch (error) {
      if (search === this.#searches)
        this.#showFailure(error, () => search === this.#searches && this.#search());
    }
  }

  async #showFailure(error, retry) {
    if (error instanceof Unreachable) {
      this.#grid.showBlank("Waiting for the app", error.message);
      return this.#recover(error, retry);
    }
    const gone = error instanceof Expired && this.go;
    const way = gone ? ["Show the whole gallery", () => this.go("gallery")] : ["Try again", retry];
    this.#grid.showBlank("The gallery could not be loaded", error.message, ...way);
  }

  /** Carry on after a failed request: `retry` once the server is back, or search anew if it has restarted. */
  async #recover(error, retry) {
    if (error instanceof Expired) {
      this.#notices.show("The app has restarted, so the images were listed anew.");
      return this.#search();
    }
    if (!(error instanceof Unreachable) || !retry) return void this.#notices.show(error.message);
    // A server that answers at once has failed on this request alone, and would again.
    const wasAway = await waitForServer(this.transport, this.signal);
    setTimeout(() => this.signal.aborted || retry(), wasAway ? 0 : BACK_OFF_MILLISECONDS);
  }

  #takeKeys() {
    this.node.focus({ preventScroll: true });
  }

  /** Bring the tiles on screen up to date with the workspace, in place. */
  async #reload(tiles = this.#grid.tiles, rescored = false) {
    this.#showSummary();
    await this.outbox.send();
    const shown = tiles.map(({ item }) => item);
    const message = { auditIds: shown.map(({ id }) => id), count: shown.length, rescored };
    const reply = await this.#ask("tiles", message, () => this.#reload(tiles, rescored));
    reply?.tiles.forEach((item, index) => tiles[index].item === shown[index] && tiles[index].update(item));
  }

  /** The reply, or undefined after a failure. */
  #ask(method, message, retry = null) {
    return this.transport.call(method, message).catch((error) => void this.#recover(error, retry));
  }

  async #undo({ auditId, batch, ...decision }) {
    if (batch) {
      const reply = await this.#ask("undo-bulk", { batch, ...this.transport.person() });
      if (!reply) return void this.#undos.push({ batch });
      this.#notices.show(`Undid the decisions on ${counted(reply.undone, "image")}.`);
      return this.#reload();
    }
    this.outbox.undo(auditId, decision);
    this.#showSummary();
    const tile = this.#grid.tiles.find(({ item }) => item.id === auditId);
    if (!tile) return;
    if (tile.item.decision?.before) tile.update(tile.item.decision.before);
    else this.#reload([tile], true);
    this.#grid.follow(tile);
  }

  #undoLast() {
    if (this.#undos.length) this.#undo(this.#undos.pop());
  }

  #bulk(action) {
    const byConfidence = !this.selecting;
    const chosen = byConfidence
      ? { results: this.#grid.results }
      : this.#selection.chosen(this.#grid.results);
    const onApplied = ({ batch, count }) => {
      const undo = { batch };
      const run = () => ((this.#undos = this.#undos.filter((other) => other !== undo)), this.#undo(undo));
      if (batch) this.#undos.push(undo);
      this.#notices.show(`${counted(count, "image")} decided in bulk.`, {
        action: batch && { label: "Undo", run },
      });
      this.#selectAll(false);
      this.#takeKeys();
      this.#reload();
    };
    openBulk(this, { action, chosen, byConfidence, onApplied, onExpired: (error) => this.#recover(error) });
  }

  #selectAll(all) {
    this.#selection.setAll(all);
    this.#showSelection();
  }

  #showSelection() {
    for (const tile of this.#grid.tiles) tile.checkbox.checked = this.#selection.has(tile.item.id);
    this.#grid.node.classList.toggle("selecting", this.selecting);
    this.#showSummary();
  }

  #showSummary() {
    const { total } = this.#grid;
    const line = summary({
      total,
      keys: this.scale?.keys,
      selected: this.#selection.count(total),
      canUndo: this.#undos.length > 0,
      onSelectAll: (all) => this.#selectAll(all),
      onBulk: (action) => this.#bulk(action),
      onUndo: () => this.#undoLast(),
    });
    fill(this.#summary, line).classList.toggle("active", this.selecting);
  }

  #onKey(key, event) {
    if (!this.scale || this.#opening || this.node.querySelector("dialog[open]")) return false;
    const command = key === "Control+z" ? "undo" : this.scale.commandOf(key);
    const { across, current: tile } = this.#grid;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
    if (step) this.#grid.moveCursor(step);
    else if (command === "undo") this.#undoLast();
    else if (key === "Control+a") this.#selectAll(true);
    else if (key === "Escape" && this.selecting) this.#selectAll(false);
    else if (command in ACTION_NAMES && this.selecting) this.#bulk(command);
    else if (!tile) return false;
    else if (command in ACTION_NAMES) this.decide(tile, command);
    else if (key === " ") this.select(tile, event);
    else if (key === "Enter") this.open(tile);
    else if (Picker.begins(this.scale, key, event)) tile.startSetting().type(key, event);
    else return false;
    return true;
  }
}
