// Numbers as people read them, and people's text as commands need it.
import { escaped } from "../text.js";

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "m"],
] as const;

export function duration(ms: number): string {
  const [size, unit] = UNITS.find(([size]) => ms >= 2 * size) ?? [1000, "s"];
  return `${Math.ceil(ms / size)} ${unit}`;
}

/** Rounded down, in its largest unit. */
export function age(ms: number): string {
  const [size, unit] = UNITS.find(([size]) => ms >= size) ?? [1000, "s"];
  return `${Math.floor(ms / size)}${unit}`;
}

/** Rounded down, exactly as the engine's sentences have it. */
export function size(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const tenths = Math.floor((bytes * 10) / 1024 ** power);
  return `${tenths >= 1000 ? Math.floor(tenths / 10) : tenths / 10} ${power === 0 ? "bytes" : `${" KMGTP"[power]}iB`}`;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** As in `day 2, 03:14:07`. */
export function clock(time: number, start: number): string {
  const day = Math.floor(time / 86_400_000) - Math.floor(start / 86_400_000) + 1;
  // A record may have a timestamp that no date stands for.
  const hours = new Date(time).toJSON()?.slice(-13, -5);
  return hours ? `day ${day}, ${hours}` : String(time);
}

/** One word of a command that means exactly this text. */
export function quoted(text: string): string {
  if (/^[\w.,-]+$/.test(text) && !/^null$/i.test(text)) return text;
  return JSON.stringify(text).replace(/\p{Cc}/gu, escaped);
}

/** ` name=value`, or nothing if the field was left empty. */
export function option(name: string, text: string): string {
  return text === "" ? "" : ` ${name}=${quoted(text)}`;
}

/** ` name=value` for a setting that is changed. One that is emptied goes back to its default. */
export function changedSetting(name: string, text: string): string {
  return option(name, text) || ` ${name}=null`;
}

export function capitalised(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

/** A key's colour. Keys that differ only in their last letter are a golden angle apart. */
export function hue(key: string): number {
  return [...key.replaceAll('"', "")].reduce((sum, letter) => (sum * 7 + (letter.codePointAt(0) ?? 0) * 137) % 360, 0);
}
