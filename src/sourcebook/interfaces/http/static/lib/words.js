// Figures, dates and places in words.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A source as its owner knows it. */
export const named = (source) => source.replace(/^upload:/, "");

/** `not_covered` as `Not covered`. */
export const spoken = (name) => name.replace(/[_-]/g, " ").replace(/^./, (first) => first.toUpperCase());

/** `Timers › Hold time · page 7`. */
export function place({ title, headings, page, location: { message, cell, time, slide, row, line } }) {
  const at = (unit, value) => value && `${unit}\u00a0${value}`;
  return joined(
    headings.filter((heading) => heading !== title).join(" › "),
    at("message", message),
    at("cell", cell) || at("time", time),
    at("slide", slide) || at("page", page),
    at("row", row) || at("line", line),
  );
}

/** The API counts characters, and JavaScript counts UTF-16 units. */
export function offsetsIn(text) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return (start, end) => ({ start: offsets[start], end: offsets[end] });
}
