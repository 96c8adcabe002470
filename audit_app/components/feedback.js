// Telling the reviewer what became of her decisions.
import { button, el, fill, icon, whole } from "./dom.js";

const NOTICE_MILLISECONDS = 9000;

/** A decision in words: "Set to 34". */
export function describe({ action, text, bulk }) {
  const words = {
    accept: `Accepted ${text}`,
    reject: `Kept ${text}`,
    set: `Set to ${text}`,
    rate: `Rated ${text}`,
    exclude: "Excluded",
    unsure: "Unsure",
  };
  return words[action] + (bulk ? " in bulk" : "");
}

/** "Saved", or how many decisions are not on disk yet. */
export function saveState(outbox, signal) {
  const node = el("span.save-state");
  function update() {
    const unsaved = outbox.operations.length;
    node.dataset.unsaved = unsaved;
    node.classList.toggle("failing", Boolean(outbox.problem));
    node.title = outbox.problem || "Each decision is written to the workspace at once.";
    fill(node, unsaved ? `${whole(unsaved)} unsaved${outbox.problem ? ", retrying" : ""}` : "Saved");
  }
  outbox.addEventListener("change", update, { signal });
  update();
  return node;
}

/** Messages that take a line of their own, so that they cover nothing. The newest hides the others. */
export class Notices {
  node = el(".notices", { role: "status" });

  /** `action` is { label, run }. A lasting notice stays until it is dismissed. */
  show(text, { action, lasting = false } = {}) {
    const close = () => notice.remove();
    const notice = el(
      ".notice",
      { "data-lasting": lasting },
      el("span.wrap", { title: text }, text),
      action && button("", { onclick: () => (close(), action.run()) }, action.label),
      button(".quiet", { onclick: close, "aria-label": "Dismiss" }, icon("close")),
    );
    this.clearPassing();
    this.node.append(notice);
    if (!lasting) setTimeout(close, NOTICE_MILLISECONDS);
    return notice;
  }

  clearPassing() {
    this.node.querySelector(".notice:not([data-lasting])")?.remove();
  }

  /** Report what can't be saved, what was refused, and what replaced someone else's decision. */
  watch(outbox, signal) {
    let problem = "";
    let problemNotice = null;
    const onChange = () => {
      if (outbox.problem === problem) return;
      problem = outbox.problem;
      problemNotice?.remove();
      const kept = "This browser keeps your decisions meanwhile.";
      if (problem) problemNotice = this.show(`${problem} ${kept}`, { lasting: true });
    };
    const onSaved = ({ detail }) => {
      for (const { message } of detail.refused) this.show(`Not saved: ${message}`, { lasting: true });
      for (const { id, auditId, name, who, decision } of detail.overwritten) {
        const action = { label: "Restore it", run: () => outbox.undo(auditId, { target: id }) };
        const text = `You replaced a decision that ${who} made elsewhere on ${name}: ${describe(decision)}.`;
        this.show(text, { action, lasting: true });
      }
    };
    outbox.addEventListener("change", onChange, { signal });
    outbox.addEventListener("saved", onSaved, { signal });
  }
}
