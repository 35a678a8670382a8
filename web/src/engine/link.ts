// What to say once a link's script has run.
import type { Engine } from "../../engine/logarium.js";
import type { Linked } from "./types.js";

const MAX_SENTENCES = 4;

/** Nothing, if it came to the same records, offsets and leaders as for the link's maker. */
export function linkNotice(
  engine: Engine,
  { digest, mayDiffer }: Pick<Linked, "digest" | "mayDiffer">,
): string | undefined {
  if (mayDiffer) return "Another version of Logarium made this link, so its timing may differ here.";
  const differences = digest ? engine.differencesFrom(digest) : [];
  if (differences.length === 0) return undefined;
  const more = differences.length > MAX_SENTENCES ? ` And ${differences.length - MAX_SENTENCES} more.` : "";
  return `This link comes to another result here than for its maker. ${differences.slice(0, MAX_SENTENCES).join(" ")}${more}`;
}
