// A wasm module is compiled once, and each cluster gets an instance of its own.
import bind from "../../engine/bind.js";
import bindLight from "../../engine/light/bind.js";
import { messageOf } from "./errors.js";

export type Bindings = ReturnType<typeof bind>;

/** The build makes a script of each module, which has the wasm in it, gzipped and in base64. */
type Packed = () => Promise<{ default: string }>;

async function unpack(packed: Packed): Promise<BufferSource> {
  const letters = atob((await packed()).default);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

async function fetchAndCompile(url: URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Could not load ${response.url}: HTTP ${response.status}.`);
  // Streaming needs the right MIME type, which not every host gives.
  if (response.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

function isForbidden(error: unknown): boolean {
  return /unsafe-eval|CSP|Content.Security/i.test(String(error));
}

class EngineModule {
  #compiled: Promise<WebAssembly.Module> | undefined;
  #isCompiled = false;
  #read: (() => Promise<BufferSource>) | undefined;

  constructor(
    private readonly bind: () => Bindings,
    private readonly url: () => URL,
    private readonly packed: Packed,
  ) {}

  /** Whether one more instance needs no download. */
  get isAtHand(): boolean {
    return this.#isCompiled || !!this.#read;
  }

  /** For where nothing can be fetched. */
  readWith(read = () => unpack(this.packed)): void {
    this.#read = read;
  }

  async instantiate(): Promise<Bindings> {
    this.#compiled ??= this.#compile().catch((error: unknown) => {
      this.#compiled = undefined;
      throw isForbidden(error)
        ? new Error("This page's Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.")
        : new DOMException(messageOf(error), "NetworkError");
    });
    const bindings = this.bind();
    await bindings.default({ module_or_path: await this.#compiled });
    this.#isCompiled = true;
    return bindings;
  }

  async #compile(): Promise<WebAssembly.Module> {
    if (this.#read) return WebAssembly.compile(await this.#read());
    // A strict policy or a bundler may keep the file from being fetched, yet let scripts through.
    return fetchAndCompile(this.url()).catch(async (error: unknown) => {
      if (isForbidden(error)) throw error;
      return WebAssembly.compile(await unpack(this.packed).catch(() => Promise.reject(error)));
    });
  }
}

export const wholeEngine = new EngineModule(
  bind,
  () => new URL("./logarium.wasm", import.meta.url),
  () => import("./logarium-wasm.js"),
);

/** What a figure starts with. It has no store, inspector or codecs, and answers no "why?". */
export const lightEngine = /* @__PURE__ */ new EngineModule(
  // Whoever needs what it lacks calls `Workspace.becomeWhole` first.
  bindLight as unknown as () => Bindings,
  () => new URL("./logarium-light.wasm", import.meta.url),
  () => import("./logarium-light-wasm.js"),
);
