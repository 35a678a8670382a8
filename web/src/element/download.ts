/** Hands a file to the person. */
export function download(name: string, content: Blob): void {
  const safe = name.replace(/[^\p{L}\p{N} ._-]/gu, "_").replace(/^\.+/, "");
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: safe });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const loadZipWriter = (): Promise<typeof import("../inspector/zip-writer.js")> =>
  import("../inspector/zip-writer.js");

export async function downloadZip(name: string, files: Map<string, Uint8Array>): Promise<void> {
  download(`${name}.zip`, await (await loadZipWriter()).writeZip(files));
}
