/** Hands a file to the person. */
export function download(name: string, content: Blob): void {
  const safe = name.replace(/[^\p{L}\p{N} ._-]/gu, "_").replace(/^\.+/, "");
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: safe });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
