// The code that reads or writes a zip is loaded only when it may be needed.
import { download } from "./download.js";

export const loadZipWriter = (): Promise<typeof import("../inspector/zip-writer.js")> =>
  import("../inspector/zip-writer.js");
export const loadZipReader = (): Promise<typeof import("../inspector/zip.js")> => import("../inspector/zip.js");

export async function downloadZip(name: string, files: Map<string, Uint8Array>): Promise<void> {
  download(`${name}.zip`, await (await loadZipWriter()).writeZip(files));
}
