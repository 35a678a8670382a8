// The wasm module is compiled once, and each cluster gets an instance of its own.
import bind from "../../engine/bind.js";

export type Bindings = ReturnType<typeof bind>;

let compile = async (): Promise<WebAssembly.Module> => {
  const url = new URL("./logarium.wasm", import.meta.url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Could not load ${url}: HTTP ${response.status}.`);
  // Streaming needs the right MIME type, which not every host gives.
  if (response.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
};
let compiled: Promise<WebAssembly.Module> | undefined;

/** For where the module cannot be fetched. */
export function loadWasmWith(read: () => Promise<BufferSource>): void {
  compile = async () => WebAssembly.compile(await read());
}

export async function instantiate(): Promise<Bindings> {
  compiled ??= compile().catch((error: unknown) => {
    compiled = undefined;
    const isBlocked = /unsafe-eval|CSP|Content.Security/i.test(String(error));
    throw isBlocked
      ? new Error("This page's Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.")
      : error;
  });
  const bindings = bind();
  await bindings.default({ module_or_path: await compiled });
  return bindings;
}
