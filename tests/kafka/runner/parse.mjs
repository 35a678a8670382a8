// Reads a scenario's text. It shares nothing with the engine's parser, and takes only clean text.

const WORD = /(?:[^\s"]|"(?:[^"\\]|\\.)*")+/g;
const OPTION = /^([\w.-]+)(!=|<=|>=|=|<|>)(.*)$/s;
const MILLISECONDS = { "": 1, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const BYTES = { "": 1, B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, KB: 1e3, MB: 1e6, GB: 1e9 };
/** Verbs whose second word says what to do. */
const NOUNS = ["topic", "producer", "consumer", "processor", "broker", "group", "cluster"];
const ACTIONS = ["create", "alter", "delete", "add", "reset"];
/** They show something to a reader, and change nothing. A button does nothing until it is pressed. */
const PRESENTATION = [
  ...["say", "pause", "button", "view", "highlight", "layers", "compare", "ask", "goal", "hint"],
  ...["show", "why", "files", "dump", "metadata", "help"],
];
const CONTROLS = ["slider", "choice"];

/**
 * Each line becomes `{ number, text, verb, words, options, checks }`. Values stay as they were written, quotes and all.
 * `checks` has the options in order, with their comparisons, since an `expect` may name a field twice.
 * `chosen` has pairs of a control's name and its value.
 */
export function parse(scenario, chosen = []) {
  const lines = parseLines(withValues(scenario, chosen));
  return lines
    .filter(({ verb }) => verb && !PRESENTATION.includes(verb) && !CONTROLS.includes(verb))
    .map((line) => (line.verb === "play" ? { ...line, verb: "step" } : line));
}

const parseLines = (scenario) => scenario.split(/\r?\n/).map((text, index) => parseLine(text, index + 1));

/** A control's `$NAME` becomes what was chosen, or its `value=`, or else its least value or first option. */
function withValues(scenario, chosen) {
  const controls = parseLines(scenario).filter(({ verb }) => CONTROLS.includes(verb));
  const defaultOf = ({ words: [name, range], options }) => [name, unquoted(options.value ?? range.split(/\.\.|\|/)[0])];
  const values = new Map([...controls.map(defaultOf), ...chosen]);
  return scenario.replace(/\$(\w+)/g, (written, name) => values.get(name) ?? written);
}

function parseLine(text, number) {
  const words = [];
  const checks = [];
  for (const word of text.match(WORD) ?? []) {
    if (word.startsWith("#")) break;
    const [, field, comparison, value] = OPTION.exec(word) ?? [];
    if (field) checks.push({ field, comparison, value });
    else words.push(word);
  }
  if (NOUNS.includes(words[0]) && words[2] === "alter") [words[1], words[2]] = [words[2], words[1]];
  const verb = words.splice(0, NOUNS.includes(words[0]) && ACTIONS.includes(words[1]) ? 2 : 1).join(" ");
  const options = Object.fromEntries(checks.map(({ field, value }) => [field, value]));
  return { number, text: text.trim(), verb, words, options, checks };
}

function quantity(written, units) {
  const [, digits, unit] = /^([+-]?[\d_.]+)([a-zA-Z]*)$/.exec(written) ?? [];
  if (!(unit in units)) throw new Error(`Cannot read ${written} as a quantity.`);
  return Number(digits.replaceAll("_", "")) * units[unit];
}

export const duration = (written) => quantity(written, MILLISECONDS);
export const size = (written) => quantity(written, BYTES);
export const unquoted = (written) => (written.startsWith('"') ? JSON.parse(written) : written);
export const brokerList = (written) => written.split(/[:,]/).map(Number);

/** A key or a value, in hex, or null. */
export function payload(written) {
  if (written === "null") return null;
  if (written.startsWith("hex:")) return written.slice("hex:".length).toLowerCase();
  return Buffer.from(unquoted(written)).toString("hex");
}

/** What `keys=` or `values=` gives in turn. `{n}` in one stands for how many records the producer has sent before. */
export function inTurn(written) {
  return unquoted(written)
    .split(",")
    .map((text) => text.trim());
}

export function topicPartition(written) {
  const dash = written.lastIndexOf("-");
  return { topic: written.slice(0, dash), partition: Number(written.slice(dash + 1)) };
}
