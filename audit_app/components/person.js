// Who is at this browser. A cookie keeps her name, since the app may come back on another port.
// A tab keeps the name that it has, so that a colleague's new tab on the same machine doesn't rename it.

const NAME = "ordinal-audit-reviewer";
const BROWSER = "ordinal-audit:browser";
const COOKIE_SECONDS = 400 * 86400;

export const uniqueId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** Empty if she has given none. */
export function ownName() {
  const cookie = document.cookie.split("; ").find((each) => each.startsWith(`${NAME}=`));
  const name = sessionStorage.getItem(NAME) ?? new URLSearchParams(cookie).get(NAME) ?? "";
  if (name) sessionStorage.setItem(NAME, name);
  return name;
}

export function giveName(name) {
  sessionStorage.setItem(NAME, name);
  document.cookie = `${new URLSearchParams({ [NAME]: name })}; Max-Age=${COOKIE_SECONDS}; Path=/; SameSite=Lax`;
}

export function browserId() {
  if (!localStorage.getItem(BROWSER)) localStorage.setItem(BROWSER, uniqueId());
  return localStorage.getItem(BROWSER);
}
