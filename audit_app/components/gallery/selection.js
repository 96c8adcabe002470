// Which of a search's results are selected. "All" includes those not yet scrolled into view.

export class Selection {
  #all = false;
  /** The selected ids; or, when all are selected, the exceptions. */
  #ids = new Set();
  #anchor = null;

  has(id) {
    return this.#ids.has(id) !== this.#all;
  }

  count(total) {
    return this.#all ? total - this.#ids.size : this.#ids.size;
  }

  setAll(all) {
    this.#all = all;
    this.#ids.clear();
    this.#anchor = null;
  }

  /** Toggle the id at `index`, and with `extend` do the same to all back to the one toggled before. */
  toggle(ids, index, extend) {
    const select = !this.has(ids[index]);
    const from = extend ? (this.#anchor ?? index) : index;
    for (const id of ids.slice(Math.min(from, index), Math.max(from, index) + 1)) {
      if (select === this.#all) this.#ids.delete(id);
      else this.#ids.add(id);
    }
    this.#anchor = index;
  }

  /** The selection as ReviewService takes it. */
  chosen(results) {
    return this.#all ? { results, without: [...this.#ids] } : { auditIds: [...this.#ids] };
  }
}
