// How components reach a workspace. A transport is:
//   scope                   a name for the workspace, under which the browser keeps unsent decisions
//   person()                { who, browser }: the reviewer's name, if she has given one, and her browser
//   call(method, message)   a promise of the reply of core.review.service.ReviewService.answer
//   image(auditId, size)    a promise of an image's URL
import { browserId, ownName } from "./person.js";

const TIMEOUT_MILLISECONDS = 30000;
const POLL_MILLISECONDS = 1000;
const polls = new WeakMap();

/** The workspace could not be asked, which may pass. Any other error is its answer. */
export class Unreachable extends Error {}

/** The workspace no longer knows a list of images that it had named, as after a restart. */
export class Expired extends Error {}

/** Resolves once the workspace answers, to whether it was away. All who wait with one `signal` share a poll. */
export function waitForServer(transport, signal) {
  async function poll() {
    const answers = () =>
      transport.call("status", {}).then(
        () => true,
        (error) => !(error instanceof Unreachable),
      );
    let wasAway = false;
    while (!signal.aborted && !(await answers())) {
      wasAway = true;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
    polls.delete(signal);
    return wasAway;
  }
  if (signal.aborted) return Promise.resolve(false);
  if (!polls.has(signal)) polls.set(signal, poll());
  return polls.get(signal);
}

function unwrapped(reply) {
  if (reply.error) throw new (reply.expired ? Expired : Error)(reply.error);
  return reply;
}

/** The app's transport. */
export function httpTransport(api) {
  return {
    scope: api.split("/").at(-1),
    person: () => ({ who: ownName(), browser: browserId() }),
    image: async (auditId, size) => `${api}/image/${auditId}?size=${size}`,
    async call(method, message) {
      const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
      const options = { method: "POST", body: JSON.stringify(message), signal };
      const request = fetch(`${api}/${method}`, { ...options, keepalive: Boolean(message.leaving) });
      const response = await request.catch(() => {
        throw new Unreachable("The app is not answering. Start it again and this page will carry on.");
      });
      if (!response.ok) throw new Unreachable(await response.text());
      return unwrapped(await response.json());
    },
  };
}

/** A notebook's transport: anywidget messages { id, method, message }, answered by { id, reply }. */
export function widgetTransport(model) {
  const waiting = new Map();
  model.on("msg:custom", ({ id, reply }) => waiting.get(id)?.(reply));
  async function call(method, message) {
    const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const answered = new Promise((resolve, reject) => {
      waiting.set(id, resolve);
      setTimeout(
        reject,
        TIMEOUT_MILLISECONDS,
        new Unreachable("The notebook's kernel is busy or has stopped."),
      );
    });
    model.send({ id, method, message });
    return unwrapped(await answered.finally(() => waiting.delete(id)));
  }
  return {
    scope: model.get("scope"),
    person: () => ({}),
    call,
    image: async (auditId, size) => (await call("image", { auditId, size })).url,
  };
}
