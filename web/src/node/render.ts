// logarium render
import { stat, writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { attributesIn } from "../element/figure/code-blocks.js";
import { instantiateEngine } from "../engine/load.js";
import { ScriptError } from "../engine/script-error.js";
import { pictureOfScript } from "../picture/index.js";
import "./engine-file.js";
import { mistakeIn, read, shown } from "./scripts.js";
import { complain, EXIT_BAD_INPUT, EXIT_FAILED } from "./terminal.js";

export async function render(args: string[]): Promise<number> {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      out: text,
      page: text,
      view: text,
      width: text,
      focus: text,
      controls: text,
      theme: text,
      "no-controls": { type: "boolean" },
    },
  });
  const [file, ...more] = positionals;
  if (file === undefined || more.length > 0) throw new Error('Name one scenario file, or "-" for standard input.');
  const out = await checkedOut(values.out, file);
  const { script, linked } = await read(file);
  const { view, focus, controls, page, theme = "light" } = { ...Object.fromEntries(attributesIn(script)), ...values };
  if (theme !== "light" && theme !== "dark") throw new Error(`"${theme}" is not a theme. Choose from: light, dark.`);

  try {
    const { svg } = await pictureOfScript(await instantiateEngine(), script, {
      view,
      focus,
      controls,
      theme,
      page: numberOf("page", page),
      width: numberOf("width", values.width),
      paintsControls: !values["no-controls"],
      sharedView: linked?.view,
    });
    if (out === "-") process.stdout.write(svg);
    else await writeFile(out, svg);
    return 0;
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    complain(mistakeIn(shown(file), error));
    return error.kind === "input" ? EXIT_BAD_INPUT : EXIT_FAILED;
  }
}

/** The picture itself says which numbers it takes. */
function numberOf(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d+$/.test(text))
    throw new Error(`--${flag} takes a whole number, but found "${text}".`);
  return text === undefined ? undefined : Number(text);
}

async function checkedOut(out: string | undefined, file: string): Promise<string> {
  if (out === "-") return out;
  if (!out || !/\.svg$/i.test(out))
    throw new Error('--out takes a file that ends in .svg, or "-" for standard output.');
  // Another name, or a link, may lead to the same file.
  const [target, source] = await Promise.all(
    [out, file].map((path) => stat(path, { bigint: true }).catch(() => undefined)),
  );
  if (target && target.dev === source?.dev && target.ino === source.ino)
    throw new Error("--out would overwrite the scenario itself.");
  return out;
}
