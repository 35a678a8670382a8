// The wasm module is compiled once, and each cluster gets an instance of its own.
import bind from "../../engine/bind.js";
import { messageOf } from "./errors.js";

export type Bindings = ReturnType<typeof bind>;

let compiled: Promise<WebAssembly.Module> | undefined;
let readWasm: (() => Promise<BufferSource>) | undefined;

/** For where nothing can be fetched: under Node, and in a page that is opened from a disk. */
export function readEngineWith(read: () => Promise<BufferSource>): void {
  readWasm = read;
}

/** For a thread that is handed the module, which spares it the compiling. */
export function useCompiledEngine(module: WebAssembly.Module): void {
  compiled = Promise.resolve(module);
}

/** The build also makes a script that has the wasm in it, gzipped and in base64. */
export async function readEngineFromScript(): Promise<BufferSource> {
  const letters = atob((await import("./logarium-wasm.js")).default);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** Downloads and compiles the module, unless that is done or under way. After a failure, the next call tries again. */
export function loadEngine(): Promise<WebAssembly.Module> {
  compiled ??= compile().catch((error: unknown) => {
    compiled = undefined;
    if (isForbidden(error))
      throw new Error("This page's Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.");
    if (!globalThis.WebAssembly) throw new Error("Logarium needs WebAssembly, which this browser has turned off.");
    if (error instanceof WebAssembly.CompileError)
      throw new Error(
        `This browser cannot run Logarium's engine, which may be too new for it or damaged. (${error.message})`,
      );
    throw new DOMException(
      `Logarium's engine could not be downloaded. Check your connection. (${messageOf(error)})`,
      "NetworkError",
    );
  });
  return compiled;
}

export async function instantiateEngine(): Promise<Bindings> {
  const bindings = bind();
  await bindings.default({ module_or_path: await loadEngine() });
  return bindings;
}

async function compile(): Promise<WebAssembly.Module> {
  if (readWasm) return WebAssembly.compile(await readWasm());
  // A strict policy or a bundler may keep the file from being fetched, yet let scripts through.
  return fetchAndCompile().catch(async (error: unknown) => {
    if (isForbidden(error)) throw error;
    return WebAssembly.compile(await readEngineFromScript().catch(() => Promise.reject(error)));
  });
}

async function fetchAndCompile(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("./logarium.wasm", import.meta.url));
  if (!response.ok) throw new Error(`${response.url}: HTTP ${response.status}`);
  // Streaming needs the right MIME type, which not every host gives.
  if (response.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

function isForbidden(error: unknown): boolean {
  return /unsafe-eval|CSP|Content.Security/i.test(String(error));
}
