// A form for any JSON Schema. It changes `data` in place, and each change bubbles up as an `input` event.

import { field, fill, h, select } from "../lib/dom.js";
import { spoken } from "../lib/words.js";
import { iconButton, note } from "./states.js";

const LOCKED = "mcp_servers"; // The server refuses any change to these.
const PROSE = ["body", "system", "prompt", "description"];
const BLANK = { object: () => ({}), array: () => [], boolean: () => false, string: () => "" };

export const fieldsFor = (schema, data) => object(schema, data, schema.$defs);

/** For each object or list of the data, the controls of its members. */
const controls = new WeakMap();

/** The control of the value at `keys`, or else the first one of the closest value around it. */
export function fieldAt(data, keys) {
  let found;
  for (const key of keys) {
    found = controls.get(data)?.get(key) ?? found;
    data = data?.[key];
  }
  return found?.querySelector("input, select, textarea");
}

/** Follows references, and of several forms takes the one that the value has. */
function resolved(schema = {}, value, defs) {
  if (schema.$ref) return resolved({ ...defs[schema.$ref.split("/").at(-1)], ...schema, $ref: null }, value, defs);
  const forms = (schema.anyOf ?? schema.oneOf)?.map((one) => resolved(one, value, defs));
  if (!forms) return schema;
  const type = Array.isArray(value) ? "array" : typeof value;
  const fits = (one) => one.type === type && [undefined, value?.type].includes(one.properties?.type?.const);
  return { ...(forms.find(fits) ?? forms[0]), description: schema.description };
}

function blank(schema, defs) {
  const { const: fixed, default: usual, enum: choices, type } = resolved(schema, null, defs);
  return fixed ?? (type === "boolean" ? usual : null) ?? choices?.[0] ?? BLANK[type]?.() ?? null;
}

/** A part whose fields come and go: `build` is given the function that makes a change and draws it again. */
function changing(build) {
  const part = h("div.stack");
  const change = (act) => () => {
    act();
    fill(part, build(change)).dispatchEvent(new Event("input", { bubbles: true }));
  };
  return fill(part, build(change));
}

const object = ({ properties = {}, required = [] }, data, defs) =>
  changing((change) => {
    const names = [...new Set([...Object.keys(data), ...required])];
    const others = Object.keys(properties).filter((name) => !names.includes(name) && name !== LOCKED);
    const member = (name) => {
      if (name === LOCKED) return note("info", "Servers and their commands can be changed only on the disk.");
      const schema = resolved(properties[name], data[name], defs);
      if (!(name in data)) data[name] = blank(schema, defs);
      const remove = !required.includes(name) && iconButton("bad", `Remove ${name}`, change(() => delete data[name]));
      return !schema.const && h("div.member", control(schema, data, name, spoken(name), defs), remove);
    };
    const onchange = change(() => (data[adder.value] = blank(properties[adder.value], defs)));
    const choices = [["", "Add a field…"], ...others.map((name) => [name, spoken(name)])];
    const adder = select({ class: "adds", "aria-label": "Add a field", onchange }, choices);
    return [names.map(member), others.length > 0 && adder];
  });

const list = ({ items }, values, label, defs) =>
  changing((change) => [
    values.map((value, at) =>
      h(
        "div.member",
        control(resolved(items, value, defs), values, at, `${label} ${at + 1}`, defs),
        iconButton("bad", `Remove ${label} ${at + 1}`, change(() => values.splice(at, 1))),
      ),
    ),
    h("button.adds", { type: "button", onclick: change(() => values.push(blank(items, defs))) }, "Add one"),
  ]);

function control(schema, holder, key, label, defs) {
  const shown = controlFor(schema, holder, key, label, defs);
  controls.set(holder, (controls.get(holder) ?? new Map()).set(key, shown));
  return shown;
}

function controlFor(schema, holder, key, label, defs) {
  const value = holder[key];
  const group = (fields) => h("fieldset.group", h("legend", label), fields);
  if (schema.properties && value?.constructor === Object) return group(object(schema, value, defs));
  if (schema.items && Array.isArray(value)) return group(list(schema, value, label, defs));
  const oninput = ({ target }) => {
    try {
      holder[key] = read(target);
      target.setCustomValidity("");
    } catch {
      target.setCustomValidity("This must be JSON.");
    }
  };
  const [input, read] = inputFor(schema, value, key, { oninput });
  return field(label, input, schema.description);
}

/** A control, and how to read its value. */
function inputFor({ type, enum: choices }, value, key, attributes) {
  const text = (input) => input.value;
  if (choices) return [select(attributes, choices.map((choice) => [choice, choice]), value), text];
  if (type === "boolean") {
    return [h("input", { ...attributes, type: "checkbox", checked: value }), (input) => input.checked];
  }
  if (type === "integer" || type === "number") {
    return [h("input", { ...attributes, type: "number", step: "any", value }), (input) => input.valueAsNumber];
  }
  if (typeof value !== "string") {
    return [h("textarea.code", attributes, JSON.stringify(value, null, 2)), (input) => JSON.parse(input.value)];
  }
  const isLong = PROSE.includes(key) || value.includes("\n");
  return [isLong ? h("textarea", attributes, value) : h("input", { ...attributes, value }), text];
}
