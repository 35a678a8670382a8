// Chooses the order of a wasm module's functions. gzip finds repeats only within the last 32 KiB, so a module compresses
// better if functions that are alike stand side by side. Their order changes nothing else.

const CODE_SECTION = 10;
const NAMES_OF_FUNCTIONS = 1;
/** Functions are alike if they share runs of this many bytes. */
const RUN = 6;
/** A run that this many functions have says nothing about any of them. */
const COMMON = 2000;
/** The next function is chosen for its likeness to this many bytes before it. */
const WINDOW = 30_000;

/** @param {Buffer} module @returns {Buffer[]} */
function functionBodies(module) {
  let at = 8;
  const readNumber = () => {
    let number = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = module.readUInt8(at++);
      number += (byte & 127) * 2 ** shift;
      more = byte > 127;
    }
    return number;
  };
  while (module[at++] !== CODE_SECTION) {
    const size = readNumber();
    at += size;
  }
  readNumber();
  return Array.from({ length: readNumber() }, () => {
    const size = readNumber();
    at += size;
    return module.subarray(at - size, at);
  });
}

/** @typedef {{ index: number, size: number, runs: Run[], likeness: number, weight: number }} Body */
/** @typedef {{ bodies: Body[], inWindow: number }} Run */

/** @param {Buffer[]} codes @returns {Body[]} */
function withSharedRuns(codes) {
  /** @type {Map<number, Run>} */
  const runs = new Map();
  return codes.map((code, index) => {
    /** @type {Body} */
    const body = { index, size: code.length, runs: [], likeness: 0, weight: 0 };
    for (let at = 0; at + RUN <= code.length; at++) {
      const key = code.readUIntLE(at, RUN);
      const run = runs.get(key) ?? { bodies: [], inWindow: 0 };
      runs.set(key, run);
      if (run.bodies.at(-1) === body) continue;
      run.bodies.push(body);
      body.runs.push(run);
    }
    // Otherwise the largest functions would always seem the most alike.
    body.weight = 1 / (body.runs.length + 60);
    return body;
  });
}

/** @param {Body} body @param {1 | -1} change whether it enters the window or leaves it */
function moveThroughWindow(body, change) {
  for (const run of body.runs) {
    const wasIn = run.inWindow > 0;
    run.inWindow += change;
    if (wasIn === run.inWindow > 0 || run.bodies.length >= COMMON) continue;
    for (const other of run.bodies) other.likeness += change / Math.sqrt(run.bodies.length);
  }
}

/** @param {Body[]} bodies @returns {Body[]} each followed by the one that is most like those before it */
function greedyOrder(bodies) {
  const left = [...bodies];
  /** @type {Body[]} */
  const order = [];
  /** @type {Body[]} */
  const window = [];
  while (left.length > 0) {
    const next = left.reduce((best, body) => (body.likeness * body.weight > best.likeness * best.weight ? body : best));
    left.splice(left.indexOf(next), 1);
    order.push(next);
    window.push(next);
    moveThroughWindow(next, 1);
    while (window.length > 1 && window.reduce((sum, body) => sum + body.size, 0) > WINDOW) {
      moveThroughWindow(/** @type {Body} */ (window.shift()), -1);
    }
  }
  return order;
}

/** @param {number} number @returns {Buffer} */
function encodeNumber(number) {
  return number < 128
    ? Buffer.of(number)
    : Buffer.concat([Buffer.of((number & 127) | 128), encodeNumber(number >>> 7)]);
}

/** @param {Buffer[]} parts @returns {Buffer} them, after their length */
function sized(...parts) {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([encodeNumber(bytes.length), bytes]);
}

/**
 * @param {Buffer} module one without names
 * @returns {Buffer} the same, with each function named for its place, for `wasm-opt --reorder-functions-by-name`
 */
export function nameFunctionsInOrder(module) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(module)));
  const imported = imports.filter(({ kind }) => kind === "function").length;
  const places = greedyOrder(withSharedRuns(functionBodies(module))).map(({ index }, place) => ({ index, place }));
  const names = places
    .sort((a, b) => a.index - b.index)
    .flatMap(({ index, place }) => [encodeNumber(imported + index), sized(Buffer.from(`f${1e6 + place}`))]);
  const subsection = [Buffer.of(NAMES_OF_FUNCTIONS), sized(encodeNumber(places.length), ...names)];
  return Buffer.concat([module, Buffer.of(0), sized(sized(Buffer.from("name")), ...subsection)]);
}
