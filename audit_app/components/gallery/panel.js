// Reviewing many images at a time. A decided tile stays where it is until the next search.
import { button, counted, el, fill, icon, keycap, openDialog, whole } from "../dom.js";
import { Notices, saveState } from "../feedback.js";
import { listenForKeys } from "../keys.js";
import { outboxFor } from "../outbox.js";
import { Pictures } from "../pictures.js";
import { ReviewPanel } from "../review/panel.js";
import { Scale } from "../scale.js";
import { openBulk } from "./bulk.js";
import { Filters } from "./filters.js";
import { Selection } from "./selection.js";
import { ACTION_NAMES, Tile } from "./tile.js";

const TILES_PER_FETCH = 48;
const ACTION_KEYS = { a: "accept", k: "reject", x: "exclude", u: "unsure" };

export class GalleryPanel {
  #tiles = [];
  #found = { results: null, total: 0 };
  #searches = 0;
  #fetching = false;
  #cursor = -1;
  #undos = [];
  #selection = new Selection();
  #notices = new Notices();
  #toolbar = el(".toolbar");
  #summary = el(".row.summary");
  #grid = el(".grid");
  #scroller = el(".scroller", { onscroll: () => this.#fetchMore() }, this.#grid);

  /**
   * Options: `subset` names images kept by core.review.subsets, with their `title`; `compact` suits a narrow
   * column; `keyTarget`, `go` and `signal` are as for ReviewPanel.
   */
  constructor(transport, { signal, keyTarget, go, subset, title, compact }) {
    Object.assign(this, { transport, signal, go, subset, outbox: outboxFor(transport), pictures: new Pictures(transport) });
    this.memoryKey = `ordinal-audit:gallery:${transport.scope}:${subset ?? ""}`;
    const leave = go && button(".quiet", { onclick: () => go("gallery"), "aria-label": "Show the whole data set" }, icon("close"));
    const header = el("header.row", {},
      !compact && el("h1", {}, "Gallery"),
      title && el(".row.subset", {}, el("b.clip", { title }, title), !compact && leave),
      el(".spacer"), saveState(this.outbox, signal));
    this.node = el(`.panel.gallery${compact ? ".compact" : ""}`, { tabindex: 0, "data-lm-suppress-shortcuts": "true" },
      header, this.#toolbar, this.#summary, this.#scroller, this.#notices.node);
    this.#notices.watch(this.outbox, signal);
    this.node.addEventListener("click", () => this.node.matches(":focus-within") || this.node.focus({ preventScroll: true }));
    listenForKeys(keyTarget ?? this.node, signal, (key, event) => this.#onKey(key, event));
    this.#start();
  }

  get selecting() {
    return this.#selection.count(this.#found.total) > 0;
  }

  /** `picker` holds the label to set. */
  decide(tile, action, picker) {
    const before = tile.item;
    if (!tile.allows(action)) return;
    if (action === "set" && !this.scale.contains(picker.value) && picker.confirmed !== picker.value) {
      picker.confirmed = picker.value;
      return void this.#notices.show(`${picker.text} is outside the given labels, ${this.scale.hint}. Press Enter again if you mean it.`);
    }
    const text = { accept: before.suggested?.text, reject: before.given.text, set: picker?.text }[action];
    const target = this.outbox.decide(before, action, action === "set" ? text : null);
    tile.update({ ...before, decision: { action, text, target, before } });
    this.#undos.push({ auditId: before.id, target });
    if (this.#tiles[this.#cursor] === tile) this.#moveCursor(this.#cursor + 1);
    this.node.focus({ preventScroll: true });
    this.#showSummary();
  }

  undoTile(tile) {
    const { target, entry } = tile.item.decision;
    this.#undos = this.#undos.filter((undo) => !target || undo.target !== target);
    this.#undo({ auditId: tile.item.id, ...(target ? { target } : { entry }) });
  }

  select(tile, event) {
    this.#selection.toggle(this.#tiles.map(({ item }) => item.id), this.#tiles.indexOf(tile), event.shiftKey);
    this.#showSelection();
  }

  /** Go through the tiles one at a time from this one, with the whole card. */
  open(tile) {
    if (!tile.item.suggested) return void this.#notices.show(`${tile.item.name} was set aside: ${tile.item.problem}.`);
    const waiting = this.#tiles.slice(this.#tiles.indexOf(tile) + 1).filter(({ item }) => !item.decision && item.suggested);
    const auditIds = [tile, ...waiting].map(({ item }) => item.id);
    const closed = new AbortController();
    const signal = AbortSignal.any([closed.signal, this.signal]);
    const review = new ReviewPanel(this.transport, { signal, auditIds, onClose: () => dialog.close() });
    const dialog = openDialog(this.node, ".one-by-one", review.node);
    review.node.focus();
    dialog.addEventListener("close", () => {
      closed.abort();
      this.#undos.push(...review.played.map(({ id, card }) => ({ auditId: card.id, target: id })));
      this.#reload();
    });
  }

  async #start() {
    try {
      const { scale, columns } = await this.transport.call("options", {});
      this.scale = new Scale(scale);
      const saved = JSON.parse(sessionStorage.getItem(this.memoryKey)) ?? { show: this.subset ? "all" : "suspects" };
      const choicesOf = (column) => this.transport.call("choices", { column });
      this.filters = new Filters({ scale: this.scale, columns, saved, choicesOf, onChange: () => this.#search() });
      fill(this.#toolbar, this.filters.bar, this.filters.details);
      this.#search();
    } catch (error) {
      this.#showBlank("The gallery could not be loaded", error.message, "Try again", () => this.#start());
    }
  }

  async #search() {
    const search = ++this.#searches;
    sessionStorage.setItem(this.memoryKey, JSON.stringify(this.filters.state));
    try {
      await this.outbox.send();
      const found = await this.transport.call("search", { query: this.filters.query, subset: this.subset, count: TILES_PER_FETCH });
      if (search !== this.#searches) return;
      [this.#found, this.#tiles, this.#cursor] = [found, [], -1];
      this.#selection.setAll(false);
      fill(this.#scroller, fill(this.#grid)).scrollTop = 0;
      this.#add(found.tiles);
      if (found.total) return;
      const noSuspects = this.filters.query.show === "suspects" && !this.filters.narrowed;
      const [title, hint] = noSuspects
        ? ["No suspects are waiting", "No undecided label is more likely wrong than right. Review goes on with the less certain ones."]
        : ["No image matches", "Loosen the filters, or look at every image."];
      this.#showBlank(title, hint, "Show all images", () => this.filters.clear("all"));
    } catch (error) {
      this.#showBlank("The gallery could not be loaded", error.message, "Try again", () => this.#search());
    }
  }

  #showBlank(title, hint, label, onclick) {
    fill(this.#scroller, el(".blank", {}, el("h2", {}, title), el("p", {}, hint), button("", { onclick }, label)));
  }

  #add(items) {
    const tiles = items.map((item) => new Tile(item, this));
    this.#tiles.push(...tiles);
    this.#grid.append(...tiles.map(({ node }) => node));
    this.#showSelection();
    this.#fetchMore();
  }

  async #fetchMore() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const { results, total } = this.#found;
    if (this.#fetching || this.#tiles.length >= total || !clientHeight || scrollHeight - scrollTop > 2 * clientHeight) return;
    this.#fetching = true;
    const reply = await this.transport.call("tiles", { results, start: this.#tiles.length, count: TILES_PER_FETCH }).catch(() => null);
    this.#fetching = false;
    if (!reply) this.#search();
    else if (results === this.#found.results) this.#add(reply.tiles);
  }

  /** Bring the tiles on screen up to date with the workspace, in place. */
  async #reload(tiles = this.#tiles, rescored = false) {
    await this.outbox.send();
    const shown = tiles.map(({ item }) => item);
    const reply = await this.transport.call("tiles", { auditIds: shown.map(({ id }) => id), count: shown.length, rescored });
    reply.tiles.forEach((item, index) => tiles[index].item === shown[index] && tiles[index].update(item));
    this.#showSummary();
  }

  async #undo({ auditId, batch, ...decision }) {
    if (batch) {
      const { undone } = await this.transport.call("undo-bulk", { batch }).catch((error) => {
        this.#undos.push({ batch });
        return this.#notices.show(error.message);
      });
      if (undone) this.#notices.show(`Undid the decisions on ${counted(undone, "image")}.`);
      return this.#reload();
    }
    this.outbox.undo(auditId, decision);
    const tile = this.#tiles.find(({ item }) => item.id === auditId);
    if (tile?.item.decision?.before) tile.update(tile.item.decision.before);
    else if (tile) this.#reload([tile], true);
    if (tile && this.#cursor >= 0) this.#moveCursor(this.#tiles.indexOf(tile));
    this.#showSummary();
  }

  #undoLast() {
    if (this.#undos.length) this.#undo(this.#undos.pop());
  }

  #bulk(action) {
    const byConfidence = !this.selecting;
    const chosen = byConfidence ? { results: this.#found.results } : this.#selection.chosen(this.#found.results);
    const onApplied = ({ batch, count }) => {
      const undo = { batch };
      const run = () => ((this.#undos = this.#undos.filter((other) => other !== undo)), this.#undo(undo));
      if (batch) this.#undos.push(undo);
      this.#notices.show(`${counted(count, "image")} decided in bulk.`, { action: batch && { label: "Undo", run } });
      this.#selectAll(false);
      this.#reload();
    };
    openBulk(this, { action, chosen, byConfidence, onApplied });
  }

  #selectAll(all) {
    this.#selection.setAll(all);
    this.#showSelection();
  }

  #showSelection() {
    for (const tile of this.#tiles) tile.checkbox.checked = this.#selection.has(tile.item.id);
    this.#grid.classList.toggle("selecting", this.selecting);
    this.#showSummary();
  }

  #showSummary() {
    const { total } = this.#found;
    const selected = this.#selection.count(total);
    const all = selected < total && button(".quiet", { onclick: () => this.#selectAll(true) }, "Select all");
    this.#summary.classList.toggle("active", selected > 0);
    if (selected) {
      fill(this.#summary, el("b", {}, `${whole(selected)} selected`), all, button(".quiet", { onclick: () => this.#selectAll(false) }, "Clear"), el(".spacer"),
        Object.entries(ACTION_NAMES).map(([action, name]) =>
          button(action === "accept" ? ".primary" : "", { onclick: () => this.#bulk(action), "aria-label": `${name} selected` }, icon(action), el("span", {}, name))));
      return;
    }
    const keys = [[["←", "→"], "move"], [["A"], "accept"], [["K"], "keep"], [["Space"], "select"], [["↵"], "open"]];
    fill(this.#summary, el("b.total", {}, counted(total, "image")), all, el(".spacer"),
      el(".row.key-hints", {}, keys.map(([caps, words]) => el("span", {}, caps.map(keycap), ` ${words}`))),
      button(".quiet", { onclick: () => this.#undoLast(), disabled: !this.#undos.length, "aria-label": "Undo the last decision" }, icon("undo"), el("span", {}, "Undo")),
      button("", { onclick: () => this.#bulk("accept"), disabled: !total }, "Accept in bulk…"));
  }

  #moveCursor(index) {
    this.#tiles[this.#cursor]?.node.classList.remove("cursor");
    this.#cursor = Math.min(this.#tiles.length - 1, Math.max(0, index));
    this.#tiles[this.#cursor]?.node.classList.add("cursor");
    this.#tiles[this.#cursor]?.node.scrollIntoView({ block: "nearest" });
  }

  #onKey(key, event) {
    if (this.node.querySelector("dialog[open]")) return false;
    const across = getComputedStyle(this.#grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
    const tile = this.#tiles[this.#cursor];
    if (step) this.#moveCursor(tile ? this.#cursor + step : 0);
    else if (key === "z" || key === "Control+z") this.#undoLast();
    else if (key === "Control+a") this.#selectAll(true);
    else if (key === "Escape" && this.selecting) this.#selectAll(false);
    else if (key in ACTION_KEYS && this.selecting) this.#bulk(ACTION_KEYS[key]);
    else if (!tile) return false;
    else if (key in ACTION_KEYS) this.decide(tile, ACTION_KEYS[key]);
    else if (key === " ") this.select(tile, event);
    else if (key === "Enter") this.open(tile);
    else if (/^[\d-]$/.test(key)) tile.startSetting().type(key);
    else return false;
    return true;
  }
}
