// The form of a question or a search, whose values become the screen's address.

import { form } from "../lib/dom.js";
import { go, here, link, screenAddress } from "../lib/links.js";
import { forget, keepingText } from "../lib/memory.js";

/** What is typed is kept until it is sent. From then on the address holds it, along with `fixed`. */
export function queryForm(fixed, ...children) {
  const address = screenAddress();
  const submit = (values) => {
    forget(address);
    go(link(here().path, { ...values, ...fixed }));
  };
  return keepingText(address, form(".query", submit, children));
}
