// Carries one of Kafka's commands out, as commands of this language.
import type { Outcome } from "../../engine/types.js";
import { type Host, Mistake } from "../host.js";
import { configs } from "./configs.js";
import { consoleConsumer } from "./console-consumer.js";
import { consoleProducer } from "./console-producer.js";
import { consumerGroups } from "./consumer-groups.js";
import { dumpLog } from "./dump-log.js";
import { Flags } from "./flags.js";
import { getOffsets } from "./get-offsets.js";
import { type Invocation, invocationAt } from "./shell.js";
import { KafkaFailure, type Steps, Terminal, type Tool } from "./tool.js";
import { topics } from "./topics.js";

const TOOLS = new Map<string, Tool>([
  ["kafka-topics", topics],
  ["kafka-configs", configs],
  ["kafka-console-producer", consoleProducer],
  ["kafka-console-consumer", consoleConsumer],
  ["kafka-consumer-groups", consumerGroups],
  ["kafka-get-offsets", getOffsets],
  ["kafka-dump-log", dumpLog],
]);

/** Refuses an unknown tool or flag, so that no line before it need run. */
export function checkInvocation(invocation: Invocation): { tool: Tool; flags: Flags } {
  const tool = TOOLS.get(invocation.tool);
  if (!tool) {
    const aside = /^kafka-(server-start|storage)$/.test(invocation.tool) ? " The cluster is running already." : "";
    throw new Mistake(`${invocation.tool} is not here.${aside} There are ${[...TOOLS.keys()].join(", ")}.`);
  }
  return { tool, flags: new Flags(invocation, tool.flags) };
}

export class ToolRun {
  readonly #ran: string[] = [];
  readonly #terminal: Terminal;
  readonly #steps: Steps;
  #heard: Outcome[] = [];

  /** `turn` is the empty outcome by which the engine says that the line's turn has come. */
  constructor(
    private readonly turn: Outcome,
    private readonly host: Host,
  ) {
    const invocation = invocationAt([turn.command], 0)?.invocation ?? { tool: turn.command, words: [], input: [] };
    this.#terminal = new Terminal(host, invocation.input);
    this.#steps = stepsOf(invocation, this.#terminal);
  }

  /** Of a command that it has had the engine run. */
  hear(outcome: Outcome): undefined {
    this.#heard.push(outcome);
  }

  /** Gives its outcome once it has ended. */
  goOn(): Outcome | undefined {
    const { turn, host } = this;
    try {
      const { done, value: commands } = this.#steps.next(this.#heard);
      if (done) return this.#outcome(this.#terminal.error);
      this.#heard = [];
      this.#ran.push(commands);
      // The last line gives it another turn.
      const problem = host.insert(`${commands}\nkafka-again`, turn.line);
      if (problem) throw new Mistake(problem);
    } catch (error) {
      if (error instanceof KafkaFailure) {
        this.#terminal.print(error.message);
        return this.#outcome(error.error);
      }
      if (!(error instanceof Mistake)) throw error;
      host.refuse(error.message, turn.line);
    }
    return undefined;
  }

  #outcome(error: string | null): Outcome {
    const { printed, awaitsInput } = this.#terminal;
    const { line, command } = this.turn;
    return { line, command, text: printed.join("\n"), kind: "tool", error, ran: this.#ran.join("\n"), awaitsInput };
  }
}

function* stepsOf(invocation: Invocation, terminal: Terminal): Steps {
  const { tool, flags } = checkInvocation(invocation);
  if (flags.has("help") || invocation.words.length === 0) {
    terminal.print(`Here ${invocation.tool} takes these flags. --bootstrap-server may be left out.`);
    for (const flag of tool.flags) terminal.print(`  --${flag.replace(/=$/, " VALUE").replace(/\?$/, " [VALUE]")}`);
    return;
  }
  yield* tool.run(flags, terminal) ?? [];
}
