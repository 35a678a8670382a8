// Writing zips. This is a script of its own, which only a page that may export loads.
import { Zip, ZipDeflate } from "fflate";
import { Pacer } from "../engine/pacer.js";

const CHUNK = 1 << 16;
/** A cluster has thousands of empty indexes and short checkpoints. For those, compressing takes time and saves no room. */
const SMALLEST_WORTH_COMPRESSING = 128;

export async function writeZip(files: Map<string, Uint8Array>): Promise<Blob> {
  const [parts, pacer] = [[] as Uint8Array<ArrayBuffer>[], new Pacer()];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    parts.push(bytes as Uint8Array<ArrayBuffer>);
  });
  for (const [path, bytes] of files) {
    const entry = new ZipDeflate(path, { level: bytes.length < SMALLEST_WORTH_COMPRESSING ? 0 : 1 });
    zip.add(entry);
    for (let from = 0; from === 0 || from < bytes.length; from += CHUNK) {
      entry.push(bytes.subarray(from, from + CHUNK), from + CHUNK >= bytes.length);
      if (pacer.isDue) await pacer.rest();
    }
  }
  zip.end();
  return new Blob(parts, { type: "application/zip" });
}
