// What this tab remembers across screens and reloads. It ends with the tab, or on signing out.

import { access } from "./api.js";

/** The values that did not fit into the browser's storage, and so would not survive a reload. */
const overflow = new Map();
addEventListener("beforeunload", (event) => overflow.size && event.preventDefault());

const keyOf = (name) => `sourcebook/${access.namespace}/${name}`;

export const recall = (name) => overflow.get(name) ?? JSON.parse(sessionStorage.getItem(keyOf(name)));

export function forget(name) {
  overflow.delete(name);
  sessionStorage.removeItem(keyOf(name));
}

export function remember(name, value) {
  forget(name);
  try {
    sessionStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {
    overflow.set(name, value);
  }
}

/** Gives `form` back what was last typed into it under this name, until it is reset. Passwords are never kept. */
export function keepingText(name, form) {
  const fields = [...form.elements].filter((field) => field.name && !["password", "radio"].includes(field.type));
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  const typed = recall(name) ?? {};
  for (const field of fields.filter(({ name }) => name in typed)) {
    const value = typed[field.name];
    if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
    field[property(field)] = value;
    if (value) field.closest("details")?.toggleAttribute("open", true); // It must not apply unseen.
  }
  form.addEventListener("input", ({ target }) => {
    if (fields.includes(target)) remember(name, { ...recall(name), [target.name]: target[property(target)] });
  });
  form.addEventListener("reset", () => forget(name));
  return form;
}
