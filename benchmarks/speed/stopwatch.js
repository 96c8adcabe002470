// Runs in the page before the app does, and times from the user's last input to the frame that answers it.
const roots = [document];
const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  roots.push(root);
  return root;
};
const find = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter((node) => node.isConnected);
const lookOf = (selector) => find(selector).map((node) => `${node.textContent} ${JSON.stringify(node.dataset)}`).join();

let lastInput = 0;
for (const kind of ["pointerup", "keydown", "input"]) addEventListener(kind, () => (lastInput = performance.now()), true);

/** From now, wait until `changes` looks different, `shows` is there, and the page has finished drawing. */
window.watchFor = ({ changes, shows, server }) => {
  const before = lookOf(changes);
  window.answered = new Promise((resolve, reject) => {
    const complaint = () => `Waited for ${changes} to change and ${shows} to show. The page says: ${lookOf("h1, h2, p").slice(0, 600)}`;
    const giveUp = setTimeout(() => reject(new Error(complaint())), 30_000);
    const check = () => {
      const busy = server && find('[data-test-script-state="running"], [data-stale="true"], .plot[role="group"]:not([data-drawn])').length;
      if (find('[data-testid="stException"]').length) reject(new Error(lookOf('[data-testid="stException"]')));
      else if (busy || [before, ""].includes(lookOf(changes)) || !find(shows).length) requestAnimationFrame(check);
      else {
        clearTimeout(giveUp);
        resolve((performance.now() - lastInput) / 1000);
      }
    };
    check();
  });
};
