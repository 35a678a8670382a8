// Turns what engineers have at hand into this language: pasted settings become commands before the script runs, and
// Kafka's own commands are carried out when their turn comes. The page loads this on first use.
import type { Failure, Outcome, Progress } from "../engine/types.js";
import { type Host, Mistake } from "./host.js";
import { Draft } from "./paste/draft.js";
import { readPaste } from "./paste/paste.js";
import { sectionsOf } from "./sections.js";
import { checkInvocation, ToolRun } from "./tools/run.js";
import { asLine } from "./tools/shell.js";

const MAX_LETTERS = 1 << 20;

export class Translation {
  /** Why the text is refused, if it is. */
  mistake: Failure | undefined;
  /** For each line of `script`, the number of the line that it came from. */
  readonly #origins: number[] = [];
  readonly #lines: string[] = [];
  readonly #reports: Outcome[] = [];
  #tool: ToolRun | undefined;

  /** Nothing, if the text has only this language's own lines. `isAfresh` says that it gets a cluster of its own. */
  static of(text: string, host: Host, isAfresh = false): Translation | undefined {
    // In a script that long, a mistyped command is likelier than a paste.
    if (text.length > MAX_LETTERS && host.problemIn(text) && !/^\W*(Topic:|kind:|services:)/m.test(text))
      return undefined;
    const translation = new Translation();
    try {
      if (text.length > MAX_LETTERS)
        throw new Mistake("A script with a paste or with Kafka's own commands may have 1 MiB.");
      return translation.#read(text, host, isAfresh) ? translation : undefined;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      translation.mistake = { kind: "input", line: error.line, column: 1, message: error.message };
      return translation;
    }
  }

  /** It has no secrets, so it may be kept and shown. */
  get script(): string {
    return this.#lines.join("\n");
  }

  #read(text: string, host: Host, isAfresh: boolean): boolean {
    const draft = new Draft(host, isAfresh);
    const isVerb = (word: string) => host.complete(word.slice(0, -1)).includes(word);
    let isForeign = false;
    for (const section of sectionsOf(text, isVerb)) {
      const { line } = section;
      const paste = section.kind === "other" && Mistake.at(line, () => readPaste(section.lines, draft));
      isForeign ||= !!paste || section.kind === "tool";
      if (section.kind === "tool") {
        Mistake.at(line, () => checkInvocation(section.invocation));
        draft.noteTool(section.invocation);
        this.#add(asLine(section.invocation), line);
      } else if (paste) {
        for (const command of paste.commands) this.#add(command, line);
        this.#reports.push({ line, command: "paste", text: paste.report, kind: "done" });
      } else {
        for (const [at, own] of section.lines.entries()) this.#add(own, line + at);
        for (const own of section.lines) draft.noteCommand(own);
      }
    }
    return isForeign;
  }

  #add(text: string, origin: number): void {
    // Where it can, a line keeps its number, for errors in the pages after a `pause`.
    while (this.#lines.length < origin - 1) this.#origins.push(this.#lines.push(""));
    this.#lines.push(text);
    this.#origins.push(origin);
  }

  #originOf(line: number): number {
    return this.#origins[line - 1] ?? line;
  }

  /** Gives a failure of `script` its line in the text, and says what to show for that line. */
  locate(failure: Failure): { failure: Failure; shownLine: string } {
    const shownLine = this.#lines[failure.line - 1] ?? "";
    return { failure: { ...failure, line: this.#originOf(failure.line) }, shownLine };
  }

  /** After each slice of work. Gives the outcomes to tell, and has the engine go on with one of Kafka's commands. */
  outcomesOf({ outcomes, done, failure }: Progress, host: Host): Outcome[] {
    const told = outcomes.flatMap((outcome) => this.#take(outcome, host) ?? []);
    const renumbered = told.map((outcome) => ({ ...outcome, line: this.#originOf(outcome.line) }));
    return done && failure?.kind !== "input" ? [...renumbered, ...this.#reports] : renumbered;
  }

  #take(outcome: Outcome, host: Host): Outcome | undefined {
    if (outcome.kind !== "tool") return this.#tool ? this.#tool.hear(outcome) : outcome;
    this.#tool ??= new ToolRun(outcome, host);
    const result = this.#tool.goOn();
    if (result) this.#tool = undefined;
    return result;
  }
}
