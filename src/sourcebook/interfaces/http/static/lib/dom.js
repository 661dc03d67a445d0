// Builds elements. A string always becomes a text node, so nothing from a document is ever parsed as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, "Open")`. The attributes are optional; empty children are skipped. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** As `fill`, but the focus passes to the control that takes the place of the one that had it. */
export function redraw(element, ...children) {
  const focused = document.activeElement;
  const at = [...element.querySelectorAll(focused.localName)].indexOf(focused);
  const alike = [...fill(element, children).querySelectorAll(focused.localName)];
  if (at >= 0) (alike[at] ?? alike.at(-1))?.focus({ preventScroll: true });
  return element;
}

/** Tells each element with `data-follows` and an `onchanged` that the documents have changed. */
export function announceChange() {
  for (const element of document.querySelectorAll("[data-follows]")) element.dispatchEvent(new Event("changed"));
}

/** A form that hands its named values to `submit` and never navigates. */
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target, event.submitter)), event.target);
  };
  return h(`form${selector}`, { onsubmit }, children);
}

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const select = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

export const table = (headings, rows) =>
  h("table.rows", h("thead", h("tr", headings.map((name) => h("th", name)))), h("tbody", rows));

/** Enter sends a text area's form, and Shift+Enter breaks the line. */
export function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
