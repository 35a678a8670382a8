// Keeps those of an owner's settings that can be modelled, and says of each other one why not.
import { quoted } from "../../element/words.js";
import { Mistake, mayBeSecret } from "../host.js";
import type { Draft, Owner, Settings } from "./draft.js";
import { isModelled, isOf, ownersOf, rowOf } from "./names.js";

/** A command that has only its options checked, and no rule that ties two settings together. */
const TRIALS: Record<Owner, string> = {
  broker: "cluster alter",
  topic: "topic alter t",
  producer: "producer alter p",
  consumer: "consumer alter c",
};

/** A broker has about 350. */
const MAX_SETTINGS = 1000;

export function checkCount(pasted: Settings): void {
  if (pasted.size > MAX_SETTINGS) throw new Mistake(`A paste may have ${MAX_SETTINGS} settings for one owner.`);
}

export function sift(draft: Draft, owner: Owner, pasted: Settings): Settings {
  checkCount(pasted);
  const kept: Settings = new Map();
  for (const [name, value] of pasted) {
    // Java's logs print a setting that is not set as `null`.
    if (value === "null" || value === "") continue;
    const why = isModelled(draft, owner, name) ? problemWith(draft, owner, name, value) : whyNot(draft, owner, name);
    if (why) draft.leaveOut(shown(name), why);
    else kept.set(name, value);
  }
  return kept;
}

/** What looks like a name may be a line of a key in base64. */
export function shown(name: string): string {
  return /^[\w.[\]-]{1,100}$/.test(name) && !/[a-z\d]{24}/i.test(name) ? name : "a line with no setting's name";
}

function problemWith(draft: Draft, owner: Owner, name: string, value: string): string | undefined {
  if (/\$\{|\{\{|^\$|^(var|local|each)\./.test(value)) return "its value is a variable, which is not known here.";
  if (mayBeSecret(value) && value.includes("=")) return "its value runs on into a secret.";
  if (["group.id", "transactional.id", "broker.rack"].includes(name)) return undefined;
  const problem = draft.host.problemIn(`${TRIALS[owner]} ${name}=${quoted(value)}`);
  return problem && `its value cannot be used. ${problem.replace(/,? but found .*/s, ".")}`;
}

function whyNot(draft: Draft, owner: Owner, name: string): string {
  if (isOf(draft, owner, name)) return "not modelled.";
  const brokerName = owner === "broker" && rowOf(draft, owner, name)?.[2];
  if (brokerName) return `a topic's setting, which a real broker ignores. The broker's is ${brokerName}.`;
  const fate = owner === "topic" ? "which Kafka refuses on a topic" : `which a real ${owner} ignores`;
  const others = ownersOf(draft, name);
  if (others.length > 0) return `a ${others.join("'s or a ")}'s setting, ${fate}.`;
  const hint = shown(name) === name && /Did you mean .*/.exec(draft.host.problemIn(`${TRIALS[owner]} ${name}=1`) ?? "");
  return `no setting of Kafka 4.3, ${owner === "topic" ? "so Kafka refuses it" : `so a real ${owner} ignores it`}.${hint ? ` ${hint[0]}` : ""}`;
}

/** For a list of every setting, in which only the changed ones are news. */
export function withoutDefaults(draft: Draft, owner: Owner, settings: Settings): Settings {
  const isDefault = (name: string, value: string) =>
    rowOf(draft, owner, name)?.[3] === (name === "acks" && value === "-1" ? "all" : value);
  return new Map([...settings].filter(([name, value]) => !isDefault(name, value)));
}
