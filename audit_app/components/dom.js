// Building elements. Text only ever enters the page as text nodes, so users' text can't become markup.

/** el("button.primary", { onclick, title }, "Save"): a tag with classes, attributes and children. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

/** Replace a node's children, leaving out null and false so that callers can write conditions in line. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child != null && child !== false));
  return node;
}

const ICON_PATHS = {
  accept: "M4 12.5l5 5L20 6.5",
  reject: "M7 3.5h10v17l-5-4-5 4z",
  set: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  exclude: "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17zM6 6l12 12",
  unsure: "M8 8.5a4 4 0 116 3.4c-1.3.8-2 1.5-2 3.1M12 19.5v.1",
  undo: "M8 5L3.5 9.5 8 14M3.5 9.5h11a5.2 5.2 0 010 10.4H10",
  close: "M6 6l12 12M18 6L6 18",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  arrow: "M4 12h16M14 6l6 6-6 6",
  zoom: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20M8 10.5h5M10.5 8v5",
  blind: "M2.5 12S6 6 12 6s9.5 6 9.5 6-3.5 6-9.5 6-9.5-6-9.5-6zM4 20L20 4",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17",
  filter: "M4 7h16M7 12h10M10 17h4",
};

export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICON_PATHS[name]);
  return svg;
}

/** The second click of a double click lands on whatever has taken the first one's place, such as the next card. */
export const isRepeatedClick = (event) => event.detail > 1;

/**
 * A button that a click doesn't focus, so that Enter and Space keep their meaning afterwards. A double click
 * counts once, unless the button `repeats`.
 */
export function button(classes, { onclick, repeats = false, ...attributes }, ...children) {
  const listeners = {
    onmousedown: (event) => event.preventDefault(),
    onclick: (event) => (repeats || !isRepeatedClick(event)) && onclick(event),
  };
  return el(`button${classes}`, { type: "button", ...listeners, ...attributes }, ...children);
}

export const keycap = (key) => el("kbd", { "aria-hidden": "true" }, key.length > 1 ? key : key.toUpperCase());

export const whole = (number) => Math.round(number).toLocaleString("en");

export const counted = (number, noun) => `${whole(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;

/** A probability, which is never shown as certain. */
export function percent(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

/** Open a modal dialog in `parent`. It removes itself when closed. */
export function openDialog(parent, classes, ...children) {
  const dialog = el(`dialog${classes}`, {}, el(".dialog-body", {}, ...children));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener(
    "mousedown",
    (event) => event.target === dialog && !isRepeatedClick(event) && dialog.close(),
  );
  parent.appendChild(dialog).showModal();
  return dialog;
}
