// The user's place: how far each entry of the history was scrolled, what had the focus, and what is being typed.

history.scrollRestoration = "manual"; // A view is drawn after the browser would have scrolled it.
const main = document.querySelector("main");
let [entry, carried, wanted] = [null, null, null];

const nameOf = (element) => element.id || element.name;
const typed = () => [...main.querySelectorAll("input:not([type=checkbox]), textarea")];
const here = () => ({ y: scrollY, focus: nameOf(document.activeElement) });
const isUnsent = (input) => input.type !== "password" && input.value !== input.defaultValue && !("sent" in (input.form?.dataset ?? {}));
const unsent = () => Object.fromEntries(typed().filter(isUnsent).map((each) => [each.name, each.value]));
const save = () => entry && sessionStorage.setItem(entry, JSON.stringify({ ...here(), unsent: unsent() }));

// Go to another URL, and stay where one is on the page.
export function goInPlace(address) {
  carried = here();
  location.hash = address;
}

// Call it as a view is left. It returns what puts the next one in its place.
export function leave() {
  save();
  if (!history.state) history.replaceState(`place ${Date.now()} ${Math.random()}`, "");
  const [key, before] = [history.state, new Map(typed().map((each) => [each.name, each.value]))];
  const place = JSON.parse(sessionStorage.getItem(key)) ?? carried;
  [entry, carried] = [null, null];
  return (content, isSameView) => {
    const { selectionStart, selectionEnd } = document.activeElement;
    const focus = (isSameView && here().focus) || place?.focus;
    const since = new Map(typed().filter((each) => isSameView && each.value !== before.get(each.name)).map((each) => [each.name, each.value]));
    main.replaceChildren(content);
    for (const each of typed()) each.value = since.get(each.name) ?? place?.unsent?.[each.name] ?? each.value;
    const focused = (focus && (document.getElementById(focus) ?? document.getElementsByName(focus)[0])) || main;
    focused.focus({ preventScroll: true });
    if (selectionStart != null && typed().includes(focused)) focused.setSelectionRange(selectionStart, selectionEnd);
    [entry, wanted] = [key, place?.y ?? 0];
    scroll();
  };
}

// Parts that fill later make the page longer, so the place is taken again until the user moves.
function scroll() {
  if (wanted != null) scrollTo(0, wanted);
  if (!main.querySelector("[aria-busy]")) wanted = null;
}

main.addEventListener("filled", scroll);
for (const kind of ["wheel", "touchmove", "keydown", "pointerdown"]) addEventListener(kind, () => (wanted = null), { passive: true });
addEventListener("pagehide", save);
