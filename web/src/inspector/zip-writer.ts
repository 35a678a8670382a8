// Writing zips. This is a script of its own, which only a page that may export loads.
import { Zip, ZipDeflate } from "fflate";
import { Pacer } from "../engine/pacer.js";

const CHUNK = 1 << 16;
const END_BYTES = 22;
const MOST_WITHOUT_ZIP64 = 0xffff;

export async function writeZip(files: Map<string, Uint8Array>): Promise<Blob> {
  const [parts, pacer] = [[] as Uint8Array<ArrayBuffer>[], new Pacer()];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    parts.push(bytes as Uint8Array<ArrayBuffer>);
  });
  for (const [path, bytes] of files) {
    const entry = new ZipDeflate(path, { level: 1 });
    zip.add(entry);
    for (let from = 0; from === 0 || from < bytes.length; from += CHUNK) {
      entry.push(bytes.subarray(from, from + CHUNK), from + CHUNK >= bytes.length);
      if (pacer.isDue) await pacer.rest();
    }
  }
  zip.end();
  const blob = new Blob(parts, { type: "application/zip" });
  return files.size < MOST_WITHOUT_ZIP64 ? blob : withLongCount(blob, files.size);
}

/** fflate's count of files wraps round at 16 bits. The true one goes in a Zip64 record and its locator, before the end. */
async function withLongCount(zip: Blob, count: number): Promise<Blob> {
  const end = new DataView(await zip.slice(-END_BYTES).arrayBuffer());
  const [size, from] = [end.getUint32(12, true), end.getUint32(16, true)];
  const record = [0x06064b50, 44, 0, 0x002d002d, 0, 0, count, 0, count, 0, size, 0, from, 0];
  const locator = [0x07064b50, 0, from + size, 0, 1];
  end.setUint32(8, 0xffffffff);
  return new Blob([zip.slice(0, -END_BYTES), Uint32Array.from([...record, ...locator]), end], { type: zip.type });
}
