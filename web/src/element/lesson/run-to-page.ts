// Runs a script on an engine that has no scene, as far as one of its pages.
import type { Driven, Driver } from "../../engine/driver.js";
import type { Outcome } from "../../engine/types.js";

/** Gives each page's outcomes. There are fewer pages if the script has fewer. */
export async function runToPage(
  driver: Driver,
  script: string,
  number: number,
  signal?: AbortSignal,
): Promise<Outcome[][]> {
  const pages: Outcome[][] = [];
  for (let left: string | undefined = script; left?.trim() && pages.length < number; ) {
    const { outcomes, rest }: Driven = await driver.run(left, { untilPause: true, signal });
    // What is left after a last pause may only declare the earlier controls again.
    if (pages.length === 0 || outcomes.some(({ kind }) => kind !== "control")) pages.push(outcomes);
    left = rest;
  }
  return pages;
}
