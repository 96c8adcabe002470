// The field in which a reviewer gives her name. The page is told of it, for what the page itself decides.
import { el } from "./dom.js";
import { giveName, ownName } from "./person.js";

const LONGEST = 80;
const SYNC_MILLISECONDS = 1000;

function field(usual, onGiven) {
  const input = el("input", {
    maxlength: LONGEST,
    placeholder: usual,
    spellcheck: "false",
    title: `Your decisions are saved under this name. Without one, they are ${usual}'s.`,
    onchange() {
      giveName((input.value = input.value.trim().replace(/\s+/g, " ")));
      onGiven();
    },
    onkeydown(event) {
      event.stopPropagation(); // Streamlit has shortcuts of its own.
      if (event.key === "Enter" && !event.isComposing) input.blur(); // The next key is for the card.
    },
  });
  input.value = ownName();
  return el("label.panel", {}, el("span.muted", {}, "Your name"), input);
}

export default function ({ parentElement, data, setStateValue }) {
  const tell = () => setStateValue("name", ownName());
  parentElement.tell = tell;
  const node = (parentElement.field ??= field(data.usual, () => parentElement.tell()));
  if (!node.isConnected) parentElement.appendChild(node);
  const input = node.querySelector("input");
  clearInterval(parentElement.timer);
  // Another tab may give a name. Telling the page reruns it, which must not cut its first run short.
  parentElement.timer = setInterval(() => {
    if (!input.matches(":focus")) input.value = ownName();
    const idle = document.querySelector("[data-test-script-state=notRunning]");
    if (idle && ownName() !== data.name) tell();
  }, SYNC_MILLISECONDS);
  // The cards' buttons take no focus, so a name typed without Enter would not count and would swallow the next keys.
  parentElement.leave ??= (event) => event.composedPath().includes(node) || input.blur();
  document.addEventListener("pointerdown", parentElement.leave, true);
  return () => {
    clearInterval(parentElement.timer);
    document.removeEventListener("pointerdown", parentElement.leave, true);
  };
}
