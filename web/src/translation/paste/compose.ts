// A compose file, or the environment variables by which Kafka's images are given their settings.
import { Mistake } from "../host.js";
import { addBrokers } from "./brokers.js";
import type { Draft, Settings } from "./draft.js";
import { unquoted } from "./properties.js";
import { shown } from "./sift.js";
import { at, entriesOf, scalarOf, scalarsOf } from "./yaml.js";

/** In a mapping, a list, a shell, a Dockerfile or `docker run`. */
export const VARIABLE =
  /^\s*(?:-\s+|export\s+|ENV\s+|-e\s+|--env\s+)?(?:name:\s*)?(["']?)(KAFKA_\w+)(?:["']?\s*[:=]\s*(.*?)|["']?)\s*\\?$/;
const IMAGE = /(^|\/)(kafka|kafka-native|cp-kafka|cp-server|confluent-local)([:@]|$)/;
/** An application or a console may have variables that begin with KAFKA_ too. */
const SIGNS_OF_A_NODE = ["node.id", "broker.id", "process.roles", "advertised.listeners"];

export function readCompose([file]: unknown[], draft: Draft): string {
  const nodes = entriesOf(at(file, "services")).flatMap(([name, service]) => {
    const settings = settingsOf(variablesOf(at(service, "environment")));
    const isNode =
      IMAGE.test(scalarOf(at(service, "image")) ?? "") || SIGNS_OF_A_NODE.some((sign) => settings.has(sign));
    if (!isNode) draft.leaveOut(shown(name), "a service that is no Kafka broker or controller.");
    else if (at(service, "env_file")) draft.leaveOut("env_file", "that file is not in the paste.");
    return isNode ? [settings] : [];
  });
  const hasRole = (role: string) => (node: Settings) => (node.get("process.roles") ?? "broker").includes(role);
  const brokers = nodes.filter(hasRole("broker"));
  if (brokers.length === 0) throw new Mistake("No service in this compose file is a Kafka broker.");
  const controllers = nodes.filter(hasRole("controller"));
  if (controllers.some(hasRole("broker")))
    draft.note("Here a node with both roles is a broker and a controller, side by side.");
  for (const name of controllers.filter((node) => !brokers.includes(node)).flatMap((node) => [...node.keys()]))
    if (!brokers[0]?.has(name))
      draft.leaveOut(shown(name), "only a controller has it, and here all nodes share the brokers' settings.");
  // These two have been used.
  for (const broker of brokers) for (const name of ["process.roles", "node.id"]) broker.delete(name);
  addBrokers(draft, brokers, { controllers: controllers.length });
  return "a compose file";
}

function variablesOf(environment: unknown): Settings {
  if (!Array.isArray(environment)) return scalarsOf(environment);
  const pairs = environment.map((entry) => (scalarOf(entry) ?? "").split(/=(.*)/s));
  return new Map(pairs.map(([name = "", value = ""]) => [name, unquoted(value)]));
}

export function readEnvironment(lines: string[], draft: Draft): string {
  const variables: Settings = new Map();
  for (const [number, line] of lines.entries()) {
    const [, quote, name, value] = VARIABLE.exec(line) ?? [];
    // Kubernetes has the value on a line of its own.
    const text = value ?? /^\s*value:\s*(.*)/.exec(lines[number + 1] ?? "")?.[1] ?? "";
    if (name) variables.set(name, quote && !/^["']/.test(text) ? text.replace(/["']$/, "") : unquoted(text));
  }
  addBrokers(draft, [settingsOf(variables)]);
  return "a broker's environment";
}

/** In a variable's name one underscore stands for a dot, two for an underscore and three for a dash. */
function settingsOf(variables: Settings): Settings {
  const settings: Settings = new Map();
  for (const [variable, value] of variables) {
    const name = /^KAFKA_(?:CFG_)?(.+)/.exec(variable)?.[1]?.toLowerCase();
    const withDefaults = value.replace(/\$\{\w+:?-([^}]*)\}/g, "$1");
    if (name)
      settings.set(
        name.replace(/_{1,3}/g, (run) => "._-".charAt(run.length - 1)),
        withDefaults,
      );
  }
  return settings;
}
