// A caption's markup: **bold**, `code` and [links](https://example.org). All else is text.

export type Span = { kind: "text" | "bold" | "code"; text: string } | { kind: "link"; text: string; href: string };

const MARKED =
  /`(?<code>[^`\n]+)`|\*\*(?<bold>[^*\s](?:[^*\n]*[^*\s])?)\*\*|\[(?<label>[^[\]\n]+)\]\((?<href>(?:[^\s()]|\([^\s()]*\)){1,2000})\)/g;

/** A share link may hold anyone's caption, so an address that could run a script is no link. */
function isWebAddress(href: string): boolean {
  const base = "https://base.invalid/";
  return URL.canParse(href, base) && /^https?:$/.test(new URL(href, base).protocol);
}

export function spansOf(caption: string): Span[] {
  const spans: Span[] = [];
  let end = 0;
  for (const match of caption.matchAll(MARKED)) {
    const { code, bold, label = "", href = "" } = match.groups ?? {};
    if (href && !isWebAddress(href)) continue;
    spans.push({ kind: "text", text: caption.slice(end, match.index) });
    if (code) spans.push({ kind: "code", text: code });
    else spans.push(bold ? { kind: "bold", text: bold } : { kind: "link", text: label, href });
    end = match.index + match[0].length;
  }
  spans.push({ kind: "text", text: caption.slice(end) });
  return spans.filter(({ text }) => text !== "");
}

/** The words alone, for where there can be no markup. */
export function plainText(caption: string): string {
  return spansOf(caption)
    .map(({ text }) => text)
    .join("");
}
