// A list whose lines have pictures, a few words and buttons. As Streamlit widgets it would be several times slower.
import { button, el, fill, icon } from "./dom.js";

export default function ({ parentElement, data, setTriggerValue }) {
  const list = parentElement.querySelector("ul") ?? parentElement.appendChild(el("ul.panel"));
  list.style.setProperty("--picture", `${data.pixels}px`);
  // A button that is replaced between press and release takes no click.
  if (list.shown === (list.shown = JSON.stringify(data.lines))) return;
  fill(list, data.lines.map((line) => showLine(line, (value) => setTriggerValue("action", value))));
}

function showLine({ title, detail, aside, pictures, actions, status, faded }, act) {
  const buttons = actions.map(({ label, value, hint }) =>
    button("", { title: hint || null, onclick: () => act(value) }, label),
  );
  return el(
    faded ? "li.faded" : "li",
    {},
    pictures.some(({ url, caption }) => url || caption) && el(".pictures", {}, pictures.map(showPicture)),
    el(".words", {}, el("b", {}, title), detail ? el(".muted", { title: detail }, detail) : null),
    aside ? el(".aside.muted", {}, aside) : null,
    status ? el(faded ? "span.pill" : "span.pill.calm", {}, status) : null,
    buttons.length > 0 && el(".actions", {}, buttons),
  );
}

function showPicture({ url, caption, note }) {
  const box = el(".picture", {}, icon("image"));
  if (url) box.append(el("img", { src: url, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() }));
  return el(
    "figure",
    {},
    box,
    caption ? el("figcaption", {}, el("b.given", {}, caption)) : null,
    note ? el("small.clip.muted", { title: note }, note) : null,
  );
}
