// Calls to the HTTP API. The token stays in this tab, and no cookie is used.

const TOKEN = "sourcebook.token";
const RETRIES = 3;
const LONGEST_WAIT_SECONDS = 10;

/** What the caller may do; `enter` fills it in. */
export const access = {};

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const dropToken = () => sessionStorage.removeItem(TOKEN);
export const enter = async () => Object.assign(access, await call("library/access"));

/** Posts JSON or a form. A failure is an Error with the API's `code`. A busy server has done nothing, so it is asked again. */
export async function call(operation, body = {}, options = {}) {
  for (let retries = RETRIES; ; retries--) {
    try {
      return await post(operation, body, options);
    } catch (error) {
      if (!retries || !(error.retryAfter <= LONGEST_WAIT_SECONDS)) throw error;
      await new Promise((resolve) => setTimeout(resolve, error.retryAfter * 1000));
    }
  }
}

/** `onprogress` follows the upload, and `onreply` the reply. */
function post(operation, body, { onprogress, onreply, responseType = "json" }) {
  const request = new XMLHttpRequest(); // Unlike fetch, it reports how far an upload is.
  request.open("POST", `api/v2/${operation}`);
  request.responseType = responseType;
  if (hasToken()) request.setRequestHeader("Authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  if (onprogress) request.upload.onprogress = onprogress;
  if (onreply) request.onprogress = () => onreply(request.response);
  if (!(body instanceof FormData)) {
    request.setRequestHeader("Content-Type", "application/json");
    body = JSON.stringify(body);
  }
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(new Error("The server cannot be reached. Check that it is still running."));
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(failure(request)));
    request.send(body);
  });
}

/** Calls an operation that replies in events. `ontext` is given the text so far. */
export async function stream(operation, body, ontext) {
  const events = (sent) => [...sent.matchAll(/^event: (\w+)\ndata: ([^\n]*)\n/gm)].map(([, name, data]) => [name, JSON.parse(data)]);
  const onreply = (sent) => ontext(events(sent).flatMap(([name, data]) => (name === "text" ? data : [])).join(""));
  const [name, data] = events(await call(operation, body, { responseType: "text", onreply })).at(-1) ?? [];
  if (name === "answer") return data;
  throw Object.assign(new Error("The answer broke off."), data?.error);
}

function failure(request) {
  let { status, response } = request;
  if (typeof response === "string") response = response.startsWith('{"error"') && JSON.parse(response);
  const error = response?.error ?? { message: `The server answered with status ${status}.` };
  if (status === 401) dispatchEvent(new CustomEvent("unauthorized", { detail: error.message }));
  if (status === 429) error.retryAfter = Number(request.getResponseHeader("Retry-After") ?? 1);
  return Object.assign(new Error(), error);
}
