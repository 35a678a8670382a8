// The checksum that a zip holds for each of its files.
//
// It is written here because a run of zeros can be added to it without reading them, which no platform offers. The
// running value is a polynomial, and each zero byte multiplies it by x^8.

const POLYNOMIAL = 0xedb88320;
/** The bits are reversed: the highest stands for x^0. */
const X_TO_THE_8 = 1 << 23;

function multiply(left: number, right: number): number {
  let product = 0;
  for (let bit = 31; bit >= 0; bit--) {
    if ((left >>> bit) & 1) product ^= right;
    right = (right >>> 1) ^ (right & 1 ? POLYNOMIAL : 0);
  }
  return product;
}

const BYTE_TABLE = Int32Array.from({ length: 256 }, (_, byte) => multiply(byte, X_TO_THE_8));

export class Crc32 {
  #state = ~0;

  add(bytes: Uint8Array): void {
    let state = this.#state;
    for (let at = 0; at < bytes.length; at++)
      state = (BYTE_TABLE[(state ^ (bytes[at] ?? 0)) & 0xff] ?? 0) ^ (state >>> 8);
    this.#state = state;
  }

  /** The checksum of the bytes so far, if `count` zeros came after them. */
  withZeros(count: number): number {
    let state = this.#state;
    let power = X_TO_THE_8;
    for (let rest = count; rest > 0; rest >>>= 1) {
      if (rest & 1) state = multiply(state, power);
      power = multiply(power, power);
    }
    return ~state >>> 0;
  }
}
