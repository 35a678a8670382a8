// Zips in which every size and position is in a Zip64 field, however small it is.
import { crc32, deflateRawSync } from "node:zlib";

const IN_ZIP64_FIELD = 0xffffffff;

/** Little-endian numbers, each given as its size and its value. */
function numbers(...fields) {
  const parts = fields.map(([size, value]) => {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt(value));
    return bytes.subarray(0, size);
  });
  return Buffer.concat(parts);
}

export function deflated(bytes) {
  return { size: bytes.length, crc: crc32(bytes), packed: deflateRawSync(bytes) };
}

/** Each entry is a name and the result of `deflated`. */
export function zip64(entries) {
  const files = [];
  const directory = [];
  let position = 0;
  for (const [path, { size, crc, packed }] of entries) {
    const name = Buffer.from(path);
    const described = numbers([2, 45], [2, 0], [2, 8], [4, 0], [4, crc], [4, IN_ZIP64_FIELD], [4, IN_ZIP64_FIELD]);
    const sizes = numbers([8, size], [8, packed.length]);
    const local = [numbers([4, 0x04034b50]), described, numbers([2, name.length], [2, 20]), name];
    const file = Buffer.concat([...local, numbers([2, 1], [2, 16]), sizes, packed]);
    directory.push(numbers([4, 0x02014b50], [2, 45]), described, numbers([2, name.length], [2, 28]));
    directory.push(Buffer.alloc(10), numbers([4, IN_ZIP64_FIELD]), name);
    directory.push(numbers([2, 1], [2, 24]), sizes, numbers([8, position]));
    files.push(file);
    position += file.length;
  }
  const listed = Buffer.concat(directory);
  const count = [8, entries.length];
  return Buffer.concat([
    ...files,
    listed,
    numbers([4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0], count, count, [8, listed.length], [8, position]),
    numbers([4, 0x07064b50], [4, 0], [8, position + listed.length], [4, 1]),
    numbers([4, 0x06054b50], [4, 0], [4, 0xffffffff], [4, IN_ZIP64_FIELD], [4, IN_ZIP64_FIELD], [2, 0]),
  ]);
}
