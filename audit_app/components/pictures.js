// Images, fetched ahead of time so that showing one never waits for the server.
import { el, icon } from "./dom.js";
import { waitForServer } from "./transport.js";

export const SIZES = { thumbnail: 256, card: 768, zoom: 4096 };
export const PATIENCE_MILLISECONDS = 150;
export const IMAGES_KEPT = 400;

function decodeImage(src) {
  return new Promise((resolve, reject) => {
    const image = el("img", { src, alt: "", draggable: "false", decoding: "sync", onerror: reject });
    image.onload = () => resolve(image);
  });
}

export class Pictures {
  #loads = new Map();

  /** `decode(url)` promises an image element. */
  constructor(transport, signal, decode = decodeImage) {
    Object.assign(this, { transport, signal, decode });
  }

  /**
   * Start to fetch an image. Returns { done, image }, where `done` promises `image`: undefined while it
   * loads, then the element, or null if the file can't be opened.
   */
  load(auditId, size) {
    const key = `${auditId}/${size}`;
    const load = this.#loads.get(key) ?? {};
    load.done ??= this.#fetch(auditId, size).then((image) => (load.image = image));
    this.#loads.delete(key);
    this.#loads.set(key, load);
    if (this.#loads.size > IMAGES_KEPT) this.#loads.delete(this.#loads.keys().next().value);
    return load;
  }

  /** The `image` of an earlier `load`. */
  peek(auditId, size) {
    return this.#loads.get(`${auditId}/${size}`)?.image;
  }

  /** A box that shows `item`'s image. A `patient` one isn't fetched if it leaves the screen at once. */
  show(item, size, { patient = false } = {}) {
    const box = el(".picture");
    if (!patient || this.peek(item.id, size)) this.#fill(box, item, size);
    else setTimeout(() => box.isConnected && this.#fill(box, item, size), PATIENCE_MILLISECONDS);
    return box;
  }

  #fill(box, item, size) {
    const place = (image) => box.append(image?.isConnected ? image.cloneNode() : (image ?? icon("image")));
    const { image, done } = item.hasImage ? this.load(item.id, size) : { image: null };
    if (image === undefined) done.then(place);
    else place(image);
  }

  /** A server that has gone is waited for. The file has gone if it fails twice while the server answers. */
  async #fetch(auditId, size) {
    let failures = 0;
    while (failures < 2 && !this.signal.aborted) {
      try {
        return await this.decode(await this.transport.image(auditId, size));
      } catch {
        const wasAway = await waitForServer(this.transport, this.signal);
        failures = wasAway ? 0 : failures + 1;
      }
    }
    return null;
  }
}
