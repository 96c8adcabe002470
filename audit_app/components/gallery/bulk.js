// The preview that every decision on many images goes through.
import { button, counted, el, fill, openDialog, whole } from "../dom.js";
import { Picker } from "../picker.js";
import { SIZES } from "../pictures.js";
import { Expired } from "../transport.js";
import { ACTION_NAMES, labelChange } from "./tile.js";

const TITLES = {
  accept: "Accept suggestions in bulk",
  reject: "Keep the given labels in bulk",
  set: "Set one label in bulk",
  exclude: "Exclude images in bulk",
  unsure: "Mark as unsure in bulk",
};

const roughly = (number) => (number < 9.95 ? number.toFixed(1) : whole(number));

/** `chosen` names the images as ReviewService takes them. `onApplied({ batch, count })` follows a confirmed plan. */
export function openBulk(
  { node, transport, outbox, pictures, scale, usualConfidence },
  { action, chosen, byConfidence, onApplied, onExpired },
) {
  let plan = null;
  let latest = 0;
  let confirmed = false;
  const confidence = el("input", {
    type: "range",
    min: 30,
    max: 99,
    value: Math.round(100 * usualConfidence),
    "aria-label": "Confidence",
    oninput: preview,
  });
  const confidenceText = el("b.confidence");
  const picker = new Picker(scale, preview);
  const figures = el(".bulk-figures");
  const examples = el(".bulk-examples");
  const notes = el("p.muted");
  const confirm = button(".primary", { onclick: apply, disabled: true }, ACTION_NAMES[action]);
  const dialog = openDialog(
    node,
    ".bulk",
    el("h2", {}, TITLES[action]),
    byConfidence && el("label.row", {}, "Suggestions that are at least", confidenceText, "sure", confidence),
    action === "set" && el("label.row", {}, "New label", picker.field),
    figures,
    examples,
    notes,
    el(
      ".row",
      {},
      el("span.muted", {}, "These won't count as verified."),
      el(".spacer"),
      button("", { onclick: () => dialog.close() }, "Cancel"),
      confirm,
    ),
  );
  preview();

  async function preview() {
    const request = ++latest;
    confirm.disabled = true;
    confidenceText.textContent = `${confidence.value}%`;
    if (action === "set" && picker.value === null) return;
    const value = action === "set" ? picker.text : null;
    try {
      await outbox.send();
      const reply = await transport.call("preview", {
        ...chosen,
        action,
        value,
        confidence: byConfidence ? confidence.value / 100 : 0,
      });
      if (request === latest) show(reply, value);
    } catch (error) {
      showFailure(error);
    }
  }

  function showFailure(error) {
    if (!(error instanceof Expired)) return void fill(notes, error.message);
    dialog.close();
    onExpired(error);
  }

  function whyNone({ surest }) {
    if (action !== "accept") return "None of these images is waiting for a decision.";
    if (surest === null) return "None of these has a suggestion that is safe to take unseen.";
    return `No suggestion is that sure. The surest is ${Math.floor(100 * surest)}%.`;
  }

  function show(reply, value) {
    plan = reply.plan;
    confirmed = false;
    const figure = (name, number, words) =>
      el(".bulk-figure", { "data-figure": name }, el("b", {}, number), el("span.muted", {}, words));
    const givesLabels = ["accept", "reject", "set"].includes(action);
    const counts = [
      figure("count", whole(reply.count), reply.count === 1 ? "image" : "images"),
      action !== "reject" && figure("wrong", roughly(reply.wrongNow), "expected to be wrong now"),
      givesLabels && figure("mistakes", roughly(reply.expectedMistakes), "expected mistakes afterwards"),
    ];
    fill(figures, reply.count ? counts : el(".bulk-figure", {}, whyNone(reply)));
    fill(
      examples,
      reply.count > reply.tiles.length &&
        el("h3", {}, givesLabels ? `The ${reply.tiles.length} least sure` : "Some of them"),
      reply.tiles.map((item) =>
        el(
          "div",
          {},
          pictures.show(item, SIZES.thumbnail),
          labelChange(item, action === "accept" ? item.suggested.text : value),
        ),
      ),
    );
    const why = action === "accept" ? "no suggestion that is sure enough" : "no findings";
    const leftOut = [
      reply.alreadyDecided && `${whole(reply.alreadyDecided)} already decided`,
      reply.unchanged && `${whole(reply.unchanged)} with ${why}`,
      reply.heldBack && `${whole(reply.heldBack)} in the test split`,
    ];
    dialog.toggleAttribute("data-nothing", action === "accept" && reply.surest === null);
    fill(
      notes,
      reply.count > 0 &&
        leftOut.some(Boolean) &&
        `Left as they are: ${leftOut.filter(Boolean).join(", and ")}.`,
    );
    fill(confirm, ACTION_NAMES[action], reply.count > 0 && ` ${counted(reply.count, "image")}`).disabled =
      !reply.count;
  }

  async function apply() {
    if (action === "set" && !scale.contains(picker.value) && !confirmed) {
      confirmed = true;
      fill(notes, el("b.given", {}, `${picker.text} is outside the given labels, ${scale.hint}.`));
      return void fill(confirm, `Set ${picker.text} anyway`);
    }
    confirm.disabled = true;
    try {
      const author = { ...transport.person(), session: outbox.session };
      const receipt = await transport.call("apply", { plan, confirmed, ...author });
      dialog.close();
      onApplied(receipt);
    } catch (error) {
      showFailure(error);
      confirm.disabled = false;
    }
  }
}
