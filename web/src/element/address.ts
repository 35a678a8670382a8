// What follows `#` in the page's address, and the workspace that was used last.
import { workspaceNames } from "../engine/locked-store.js";

export interface Address {
  lesson?: string;
  /** A link's code. */
  run?: string;
  workspace?: string;
  /** A kept cluster, which holds what the person has done there. Where it is unknown, the rest of the address counts. */
  kept?: string;
}

const KEYS = ["lesson", "run", "workspace", "kept"] as const;

/** Nothing, for an anchor that is the page's own business. */
export function parseAddress(hash: string): Address | undefined {
  const given = new URLSearchParams(hash);
  const entries = KEYS.filter((key) => given.has(key)).map((key) => [key, given.get(key)]);
  return hash === "" || entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function formatAddress(address: Address): string {
  const text = new URLSearchParams();
  for (const key of KEYS) if (address[key] !== undefined) text.set(key, address[key]);
  return String(text);
}

/** Each `storage` has its own. */
const lastUsedKey = (storage: string): string => `logarium last used ${storage}`;

export function rememberLastUsed(storage: string, address: Address): void {
  try {
    localStorage.setItem(lastUsedKey(storage), formatAddress(address));
  } catch {
    // Where nothing can be stored, there is no other workspace to go back to.
  }
}

export async function lastUsed(storage: string): Promise<Address> {
  try {
    const address = parseAddress(localStorage.getItem(lastUsedKey(storage)) ?? "") ?? {};
    const isDeleted = address.workspace !== undefined && !(await workspaceNames()).includes(address.workspace);
    return isDeleted ? {} : address;
  } catch {
    return {};
  }
}
