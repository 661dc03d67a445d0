import { dropToken, hasToken, keepToken } from "../lib/api.js";
import { field, form, h } from "../lib/dom.js";
import { note, said } from "../widgets/states.js";

/** `refusal` is what the server said of the last request. */
export function signIn(refusal) {
  const wasRefused = hasToken();
  dropToken();
  const submit = ({ token }) => {
    keepToken(token.trim());
    location.reload();
  };
  const input = h("input", { name: "token", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  return form(
    ".card.sign-in",
    submit,
    h("img", { src: "static/icon.svg", alt: "", width: 40, height: 40 }),
    h("h1", "Sign in to Sourcebook"),
    h("p.muted", "Ask the server's operator for a token. They make one with ", h("code", "sourcebook token create"), "."),
    h("p.muted", "To turn sign-in off, they revoke every token and run ", h("code", "sourcebook token disable"), "."),
    wasRefused && note("bad", said(refusal)),
    field("Token", input, "It is kept until this tab is closed."),
    h("button.primary", "Sign in"),
  );
}
