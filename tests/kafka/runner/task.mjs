// A lesson's task as a scenario: what "Show me" does, with the goals as its expectations.
import { branches } from "./branches.mjs";
import { parse } from "./parse.mjs";

const QUOTED = /"(?:[^"\\]|\\.)*"/.source;
const HINT = new RegExp(`^hint ${QUOTED} (.+)$`, "gm");
const GOAL = new RegExp(`^goal (?:${QUOTED} )?(.+)$`, "gm");
const CONTROL_VALUE = /^(\w+)=(\S+)$/;

/** Nothing, for a scenario without a task. The lesson's own `expect` lines go, since they are about its defaults. */
export function solvedTask(scenario) {
  const pages = scenario.split(/^pause$/m);
  const at = pages.findIndex((page) => page.match(GOAL));
  if (at < 0) return undefined;
  const found = (pattern) => [...pages[at].matchAll(pattern)].map(([, rest]) => rest);
  const hints = found(HINT);
  const values = hints.filter((hint) => CONTROL_VALUE.test(hint)).map((hint) => hint.split("="));
  const commands = hints.filter((hint) => !CONTROL_VALUE.test(hint)).flatMap((hint) => hint.split(" then "));
  const upToTask = pages.slice(0, at + 1).map((page) => page.replace(/^expect .*$/gm, ""));
  const script = [upToTask.join(""), ...commands, ...found(GOAL).map((goal) => `expect ${goal}`)];
  return branches(parse(script.join("\n"), values)).at(-1);
}
