// A time as a person types it. `Date.parse` alone would find a date in almost any text.

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;

/** Milliseconds since 1970, or NaN. Without a zone it is in UTC, as every time on the page is. */
export function parseTime(text: string): number {
  const [, day, minute = "00:00", second, fraction, zoneHours = "+00", zoneMinutes = "00"] = TIME.exec(text) ?? [];
  if (!day || (fraction && !second)) return Number.NaN;
  const local = `${day}T${minute}${second ?? ":00"}.${(fraction ?? "").padEnd(3, "0").slice(0, 3)}`;
  // Some browsers take 31 February for a day in March.
  if (new Date(`${local}Z`).toJSON() !== `${local}Z`) return Number.NaN;
  return Date.parse(`${local}${zoneHours}:${zoneMinutes}`);
}
