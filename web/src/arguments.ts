// Checks on what a program passes to the library.
import type { RunOptions } from "./cluster.js";

/** A misspelt option would otherwise be ignored. */
export function refuseOthers(options: object): void {
  const [name] = Object.keys(options);
  if (name !== undefined) throw new TypeError(`There is no option "${name}".`);
}

export function checkRun(script: string, { signal, onOutcome, ...others }: RunOptions = {}): RunOptions {
  if (typeof script !== "string") throw new TypeError("The script must be a string.");
  refuseOthers(others);
  return { signal, onOutcome: onOutcome && shielded(onOutcome) };
}

/** A caller's mistake is reported as uncaught, as in any event listener, and does not stop a command halfway. */
export function shielded<T>(callback: (value: T) => void): (value: T) => void {
  return (value) => {
    try {
      callback(value);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  };
}
