// The wasm module is compiled once, and each cluster gets an instance of its own.
import bind from "../../engine/bind.js";

export type Bindings = ReturnType<typeof bind>;

/** The build makes this module, which has the wasm in it, gzipped and in base64. */
async function unpack(): Promise<BufferSource> {
  const { default: text } = await import("./logarium-wasm.js");
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function fetchAndCompile(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("./logarium.wasm", import.meta.url));
  if (!response.ok) throw new Error(`Could not load ${response.url}: HTTP ${response.status}.`);
  // Streaming needs the right MIME type, which not every host gives.
  if (response.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

function isForbidden(error: unknown): boolean {
  return /unsafe-eval|CSP|Content.Security/i.test(String(error));
}

/** A strict policy or a bundler may keep the file from being fetched, yet let scripts through. */
let compile = (): Promise<WebAssembly.Module> =>
  fetchAndCompile().catch(async (error: unknown) => {
    if (isForbidden(error)) throw error;
    return WebAssembly.compile(await unpack().catch(() => Promise.reject(error)));
  });
let compiled: Promise<WebAssembly.Module> | undefined;

/** For where nothing can be fetched. */
export function loadWasmWith(read: () => Promise<BufferSource> = unpack): void {
  compile = async () => WebAssembly.compile(await read());
}

export async function instantiate(): Promise<Bindings> {
  compiled ??= compile().catch((error: unknown) => {
    compiled = undefined;
    throw isForbidden(error)
      ? new Error("This page's Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.")
      : error;
  });
  const bindings = bind();
  await bindings.default({ module_or_path: await compiled });
  return bindings;
}
