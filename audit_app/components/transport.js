// How components reach a workspace. A transport is:
//   scope                   a name for the workspace, under which the browser keeps unsent decisions
//   call(method, message)   a promise of the reply of core.review.service.ReviewService.answer
//   image(auditId, size)    a promise of an image's URL

const TIMEOUT_MILLISECONDS = 30000;

function unwrapped(reply) {
  if (reply.error) throw new Error(reply.error);
  return reply;
}

/** The app's transport. */
export function httpTransport(api) {
  return {
    scope: api.split("/").at(-1),
    image: async (auditId, size) => `${api}/image/${auditId}?size=${size}`,
    async call(method, message) {
      const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
      const request = fetch(`${api}/${method}`, { method: "POST", body: JSON.stringify(message), signal });
      const response = await request.catch(() => {
        throw new Error("The app is not answering. Start it again and this page will carry on.");
      });
      if (!response.ok) throw new Error(await response.text());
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
    const answered = new Promise((resolve) => {
      waiting.set(id, resolve);
      setTimeout(resolve, TIMEOUT_MILLISECONDS, { error: "The notebook's kernel is busy or has stopped." });
    });
    model.send({ id, method, message });
    return unwrapped(await answered.finally(() => waiting.delete(id)));
  }
  return {
    scope: model.get("scope"),
    call,
    image: async (auditId, size) => (await call("image", { auditId, size })).url,
  };
}
