// Images, fetched ahead of time so that showing one never waits for the server.
import { el, icon } from "./dom.js";

export const SIZES = { thumbnail: 256, card: 768, zoom: 4096 };
export const PATIENCE_MILLISECONDS = 150;
const IMAGES_KEPT = 400;

export class Pictures {
  #loads = new Map();

  constructor(transport) {
    this.transport = transport;
  }

  /** Start to fetch an image. Returns { done, image }: a promise, and the element once it has loaded. */
  load(auditId, size) {
    const key = `${auditId}/${size}`;
    const load = this.#loads.get(key) ?? this.#fetch(auditId, size, () => this.#loads.delete(key));
    this.#loads.delete(key);
    this.#loads.set(key, load);
    if (this.#loads.size > IMAGES_KEPT) this.#loads.delete(this.#loads.keys().next().value);
    return load;
  }

  has(auditId, size) {
    return Boolean(this.#loads.get(`${auditId}/${size}`)?.image);
  }

  /** A box that shows `item`'s image. A `patient` one isn't fetched if it leaves the screen at once. */
  show(item, size, { patient = false } = {}) {
    const box = el(".picture");
    if (!patient || this.has(item.id, size)) this.#fill(box, item, size);
    else setTimeout(() => box.isConnected && this.#fill(box, item, size), PATIENCE_MILLISECONDS);
    return box;
  }

  #fill(box, item, size) {
    const showMissing = () => box.append(icon("image"));
    const place = (image) => box.append(image.isConnected ? image.cloneNode() : image);
    const load = item.hasImage ? this.load(item.id, size) : null;
    if (!load) showMissing();
    else if (load.image) place(load.image);
    else load.done.then(() => (load.image ? place(load.image) : showMissing()));
  }

  #fetch(auditId, size, onFailure) {
    const load = { image: null };
    load.done = this.transport
      .image(auditId, size)
      .then(
        (src) =>
          new Promise((resolve, reject) => {
            const image = el("img", { src, alt: "", draggable: "false", decoding: "sync", onerror: reject });
            image.onload = () => resolve(image);
          }),
      )
      .then((image) => (load.image = image), onFailure);
    return load;
  }
}
