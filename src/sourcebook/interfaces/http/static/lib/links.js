// All that a screen shows is in the address, after the `#`: links can be shared, and no proxy logs them.

/** `#/ask?q=why` is `{path: "ask", params: {q: "why"}}`. */
export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path: path || "ask", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${path}${query && "?"}${query}`;
}

/** This screen with a passage open beside it, or with none. */
export function citing(cite, quote) {
  const { path, params } = here();
  return link(path, { ...params, cite, quote });
}

/** The screen's own address, whichever passage is open beside it. */
export const screenAddress = () => citing();

/** Builds the screen again, even if the address is the one it has. */
export function go(address = location.hash) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new Event("rebuild"));
}

/** Only these may leave the app: any other scheme could run script or open a program. */
export const isWebAddress = (address) => /^https?:\/\//i.test(address ?? "");
