// The server's messages state a cause, and then advise someone at a terminal. Here the advice becomes the app's own.
// It is done on display, since a failure's message is stored as text, perhaps by an earlier release.

const SETTING = "A setting of the server decides this, and its operator can change it.";
const VARIABLE = /\bSOURCEBOOK_[A-Z_]+\b/g;
const OPTION = /(?<=^|[\s`])--[a-z]/;

/** The first that a sentence matches replaces it. */
const ADVICE = [
  [/--password/, "Enter it when you add or reindex the file."],
  [/--repair/, "The server's operator can repair this, and `sourcebook doctor` says how."],
  [/--redact/, "To read it anew, delete it and add it again with “Redact secrets”."],
  [/`sourcebook list\b/, "The Library lists the documents."],
  [/`sourcebook sources --drop`/, "To delete them, drop it under Sources."],
  [/`sourcebook remove`/, "To delete that, use its row in the Library."],
  [/`sourcebook reindex`/, "Use “Reindex all” in the Library."],
  [/`sourcebook compile\b/, "Compile the wiki again."],
  [/`sourcebook review`/, "Approvals lists the changes that wait."],
  [/`sourcebook resolve`/, ""],
  [/\bchunk_size\b/, "Add it as a file instead."],
  [VARIABLE, SETTING],
  [OPTION, SETTING],
];

const TERMS = [
  [VARIABLE, "the server's setting"],
  [/the `\w+` extra: run `pip install.*? checkout/g, "an optional part, which the server's operator can install"],
  [/No reader takes/g, "Sourcebook cannot read"],
  [/listed in docs\/formats\.md(, or install a reader for it)?/g, "such as PDF, Word or plain text"],
  [/have no vector yet and are found/g, "are still being indexed, and are found"],
  [/Stored, but not embedded\./g, "It is stored, but is found only by keyword."],
  [/`sourcebook doctor` lists/g, "Health, in the Library, lists"],
];

const adviceFor = (sentence) => ADVICE.find(([pattern]) => sentence.search(pattern) >= 0)?.[1];

/** The first sentence is the cause, which may quote the user's own words, and so is never replaced. */
export function inPlainWords(message) {
  const [cause, ...rest] = message.split(/(?<=[.?!]) (?=[A-Z`])/);
  const sentences = new Set([cause, ...rest.map((sentence) => adviceFor(sentence) ?? sentence)]);
  return TERMS.reduce((text, [term, words]) => text.replace(term, words), [...sentences].join(" ").trimEnd());
}
