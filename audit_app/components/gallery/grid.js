// The tiles of one search, fetched as they scroll into view, and the keyboard's cursor among them.
import { button, el, fill } from "../dom.js";

export const TILES_PER_FETCH = 48;

export class Grid {
  tiles = [];
  /** The search's name on the server, and how many images it found. */
  results = null;
  total = 0;
  #cursor = -1;
  #fetching = false;
  #cells = el(".grid");
  node = el(".scroller", { onscroll: () => this.#fetchMore() }, this.#cells);

  /** `onAdded` follows new tiles; `onFailure(error, retry)` follows a fetch that failed. */
  constructor({ transport, makeTile, onAdded, onFailure }) {
    Object.assign(this, { transport, makeTile, onAdded, onFailure });
  }

  get current() {
    return this.tiles[this.#cursor];
  }

  get across() {
    return getComputedStyle(this.#cells).gridTemplateColumns.split(" ").length;
  }

  show({ results, total, tiles }) {
    Object.assign(this, { results, total, tiles: [] });
    this.#cursor = -1;
    fill(this.node, fill(this.#cells)).scrollTop = 0;
    this.#add(tiles);
  }

  showBlank(title, hint, label, onclick) {
    this.show({ results: null, total: 0, tiles: [] });
    fill(
      this.node,
      el(".blank", {}, el("h2", {}, title), el("p", {}, hint), label && button("", { onclick }, label)),
    );
  }

  /** The first move only brings the cursor out. */
  moveCursor(step) {
    this.#placeCursor(this.current ? this.#cursor + step : 0);
  }

  /** If the cursor is out, put it on this tile. */
  follow(tile) {
    if (this.current) this.#placeCursor(this.tiles.indexOf(tile));
  }

  #placeCursor(index) {
    this.current?.node.classList.remove("cursor");
    this.#cursor = Math.min(this.tiles.length - 1, Math.max(0, index));
    this.current?.node.classList.add("cursor");
    this.current?.node.scrollIntoView({ block: "nearest" });
  }

  #add(items) {
    const added = items.map(this.makeTile);
    this.tiles.push(...added);
    this.#cells.append(...added.map(({ node }) => node));
    this.onAdded();
    this.#fetchMore();
  }

  async #fetchMore() {
    const { scrollTop, scrollHeight, clientHeight } = this.node;
    const { results, total, tiles } = this;
    if (this.#fetching || tiles.length >= total || scrollHeight - scrollTop >= 2 * clientHeight) return;
    this.#fetching = true;
    const run = { results, start: tiles.length, count: TILES_PER_FETCH };
    try {
      const reply = await this.transport.call("tiles", run).finally(() => (this.#fetching = false));
      if (results === this.results) this.#add(reply.tiles);
      else this.#fetchMore();
    } catch (error) {
      this.onFailure(error, () => this.#fetchMore());
    }
  }
}
