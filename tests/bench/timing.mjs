import { readFileSync } from "node:fs";
import bindForNode from "../../web/engine/bind.js";
import bindForPages from "../../web/engine/page/bind.js";

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const short = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 5 });

/** In milliseconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(rounds, measure) {
  const figures = [];
  while (figures.length < rounds) figures.push(await measure());
  return median(figures);
}

const compiled = (path) => new WebAssembly.Module(readFileSync(new URL(`../../dist/${path}`, import.meta.url)));
const ENGINES = {
  node: [bindForNode, compiled("node/logarium.wasm")],
  page: [bindForPages, compiled("logarium.wasm")],
};

/** An instance of a module that ships, without the library around it. */
export async function instance(name = "node") {
  const [bind, module] = ENGINES[name];
  const bindings = bind();
  const { memory } = await bindings.default({ module_or_path: module });
  return { ...bindings, memory };
}

export function drive(engine) {
  while (true) {
    const { done, failure } = engine.resume(500);
    if (failure) throw new Error(failure.message);
    if (done) return engine;
  }
}

export function run(engine, script) {
  engine.submit(script, false);
  return drive(engine);
}
