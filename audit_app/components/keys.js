// Who gets a key press.

const TYPING_FIELDS =
  ":is(input, select, textarea, [contenteditable=true]):not([type=checkbox], [data-shortcuts])";

/**
 * Offer key presses on `target` to `handle(key, event)`, which returns true for those that it used.
 * Letters arrive in lower case, whatever the keyboard layout or Caps Lock. A held letter, digit or
 * Enter counts once.
 */
export function listenForKeys(target, signal, handle) {
  function onKey(event) {
    const focused = event.composedPath()[0];
    // A dialog that has just closed keeps the focus on its button for a moment.
    const onButton = focused.matches?.(":is(button, a):focus-visible:not(dialog:not([open]) *)");
    const presses = onButton && [" ", "Enter"].includes(event.key);
    if (event.altKey || event.isComposing || presses || focused.matches?.(TYPING_FIELDS)) return;
    if (event.repeat && /^(.|Enter)$/.test(event.key)) return void event.preventDefault();
    const foreignLetter = /^Key/.test(event.code) && /^\P{ASCII}$/u.test(event.key);
    const key = foreignLetter ? event.code.slice(3) : event.key;
    const name = key.length === 1 ? key.toLowerCase() : key;
    if (handle(event.ctrlKey || event.metaKey ? `Control+${name}` : name, event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
      // The link that led here would otherwise take the Enter that ends a typed label.
      if (focused.matches?.("a")) focused.blur();
    }
  }
  target.addEventListener("keydown", onKey, { capture: true, signal });
}
