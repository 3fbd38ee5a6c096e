// Unpacks the pieces that src/render/page/data/pack.rs writes.
import { byId } from "./dom.js";

const BLOCK_ROWS = 1 << 16;

/** @type {(name: string) => Response} */
function inflate(name) {
  const binary = atob(byId(`data-${name}`, HTMLScriptElement).text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate")));
}

/**
 * @template T
 * @param {string} name
 * @returns {Promise<T>}
 */
export const unpackJson = (name) => inflate(name).json();

/** @type {(name: string) => Promise<string[]>} */
export const unpackLines = async (name) => (await inflate(name).text()).split("\n").slice(0, -1);

/**
 * Reads one block of a column, whose numbers take `width` bytes each.
 * @type {(bytes: Uint8Array, first: number, width: number, values: Float64Array) => Float64Array}
 */
function readBlock(bytes, first, width, values) {
  const count = values.length;
  for (let at = 0; at < count; at++) {
    let size = 0;
    for (let rank = width - 1; rank > 0; rank--) size = size * 256 + bytes[first + rank * count + at];
    const lowest = bytes[first + at];
    size = size * 128 + (lowest >> 1);
    values[at] = size * (1 - 2 * (lowest & 1));
  }
  return values;
}

/**
 * @param {string} name
 * @param {(Int32Array | Float64Array)[]} columns To fill. Each starts as zeros, and is as long as the table.
 */
export async function unpackTable(name, columns) {
  const bytes = new Uint8Array(await inflate(name).arrayBuffer());
  const block = new Float64Array(BLOCK_ROWS);
  for (let row = 0, start = 0; row < columns[0].length; row += BLOCK_ROWS) {
    const values = block.subarray(0, columns[0].length - row);
    for (const column of columns) {
      const width = bytes[start++];
      if (width > 0) column.set(readBlock(bytes, start, width, values), row);
      start += width * values.length;
    }
  }
}

/**
 * Turns steps into the numbers that they lead to, in place.
 * @type {(steps: Float64Array) => Float64Array}
 */
export function accumulate(steps) {
  for (let at = 1; at < steps.length; at++) steps[at] += steps[at - 1];
  return steps;
}

/**
 * The first place in an ascending list whose value is not below `value`.
 * @type {(sorted: Float64Array, value: number) => number}
 */
export function lowerBound(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
