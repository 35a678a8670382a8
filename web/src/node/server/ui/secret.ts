// The secret in the address of a server's page.
import { createHmac, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stateFolder } from "../../state-folder.js";

const KEY_BYTES = 32;
const SECRET_LETTERS = 22;

function usersKey(): Buffer {
  const fresh = randomBytes(KEY_BYTES);
  try {
    const path = join(stateFolder(), "ui-key");
    // Appending makes the file or leaves it as it is, so servers that start together end up with one key.
    writeFileSync(path, "", { flag: "a", mode: 0o600 });
    if (readFileSync(path).length < KEY_BYTES) writeFileSync(path, fresh, { flag: "a" });
    return readFileSync(path).subarray(0, KEY_BYTES);
  } catch {
    // With a home that cannot be written, the address is new at each start.
    return fresh;
  }
}

/** A port gets the same one at each start, so that an open tab comes back with its server. */
export function secretFor(port: number): string {
  return createHmac("sha256", usersKey()).update(String(port)).digest("base64url").slice(0, SECRET_LETTERS);
}
