// Moves bytes through the WebAssembly module (lib.rs). Arguments have been checked by now.
import { STACK_LEN, WASM } from './wasm.js';

export type Bytes = Uint8Array<ArrayBuffer>;

interface Exports {
  memory: WebAssembly.Memory;
  exchange_address(): number;
  key_address(): number;
  whole(extended: number, opening: number, length: number, aadLength: number): number;
  start_aead(extended: number, opening: number): void;
  start_stream(extended: number, counter: number): void;
  update(length: number, isAad: number): void;
  finish(): number;
}

export const TAG_LEN = 16;
const PIECE_LEN = 1 << 20;

let wasm: Exports;
/** All of the module's memory, which never grows. */
let memory: Bytes;
let exchangeAt = 0, keyAt = 0, nonceAt = 0, tagAt = 0, pieceAt = 0;
/** The most bytes of the piece that the call in progress has used. */
let used = 0;

/** Runs at the first call, so that importing the package never throws. */
function load(): void {
  try {
    const code = Uint8Array.from({ length: WASM.length / 2 }, (_, at) => parseInt(WASM.slice(2 * at, 2 * at + 2), 16));
    wasm = new WebAssembly.Instance(new WebAssembly.Module(code)).exports as unknown as Exports;
  } catch (cause) {
    throw new Error(
      'chasse needs WebAssembly with SIMD, which is missing or forbidden here. ' +
        `A Content-Security-Policy must have 'wasm-unsafe-eval' in script-src. (${String(cause)})`,
      { cause },
    );
  }
  memory = new Uint8Array(wasm.memory.buffer);
  exchangeAt = wasm.exchange_address();
  keyAt = wasm.key_address();
  nonceAt = keyAt + 32;
  tagAt = nonceAt + 32;
  pieceAt = tagAt + TAG_LEN;
}

/** Hands over the key and the nonce, and returns 1 if that is XChaCha20's. */
function setKey(key: Uint8Array, nonce: Uint8Array): number {
  memory.set(key, keyAt);
  memory.set(nonce, nonceAt);
  return Number(nonce.length === 24);
}

function wipe(): void {
  memory.fill(0, 0, STACK_LEN);
  memory.fill(0, exchangeAt, pieceAt + used);
  used = 0;
}

/** Passes `data` through in pieces, and on to `output` if there is one. */
function pump(data: Uint8Array, output?: Uint8Array, isAad = 0): void {
  const { length } = data;
  // A detached array looks empty, and only copying it throws, so there is always one piece.
  for (let start = 0; start === 0 || start < length; start += PIECE_LEN) {
    const size = Math.min(PIECE_LEN, length - start);
    used = Math.max(used, size);
    memory.set(size === length ? data : data.subarray(start, start + size), pieceAt);
    wasm.update(size, isAad);
    output?.set(memory.subarray(pieceAt, pieceAt + size), start);
  }
}

function startAead(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array | undefined, opening: number): void {
  wasm.start_aead(setKey(key, nonce), opening);
  if (aad) pump(aad, undefined, 1);
}

function fitsWhole(length: number, aad?: Uint8Array): boolean {
  return length + TAG_LEN + (aad?.length ?? 0) <= PIECE_LEN;
}

/** Seals or opens a message that fits, and whose text has this length. Returns 0 for a forgery. */
function whole(extended: number, opening: number, aad: Uint8Array | undefined, data: Uint8Array, length: number): number {
  const aadLength = aad?.length ?? 0;
  used = length + TAG_LEN + aadLength;
  memory.set(data, pieceAt);
  if (aad) memory.set(aad, pieceAt + length + TAG_LEN);
  return wasm.whole(extended, opening, length, aadLength);
}

/** The first bytes of the piece, in `output` or else in a new array. */
function takePiece(length: number, output?: Bytes): Bytes {
  if (!output) return memory.slice(pieceAt, pieceAt + length);
  output.set(memory.subarray(pieceAt, pieceAt + length));
  return output;
}

export function overlap(a: Uint8Array, b: Uint8Array): boolean {
  const start = Math.max(a.byteOffset, b.byteOffset);
  return start < a.byteOffset + a.length && start < b.byteOffset + b.length && a.buffer === b.buffer;
}

/** `data`, moved to the start of `output` if writing one piece would spoil the next. */
function outOfHarm(data: Uint8Array, output: Uint8Array): Uint8Array {
  if (data.byteOffset >= output.byteOffset || !overlap(data, output)) return data;
  output.set(data);
  return output.subarray(0, data.length);
}

export function xor(key: Uint8Array, nonce: Uint8Array, counter: number, data: Uint8Array, output?: Bytes): Bytes {
  if (!keyAt) load();
  try {
    wasm.start_stream(setKey(key, nonce), counter);
    output ??= new Uint8Array(data.length);
    pump(outOfHarm(data, output), output);
    return output;
  } finally {
    wipe();
  }
}

export function seal(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array | undefined, data: Uint8Array, output?: Bytes): Bytes {
  if (!keyAt) load();
  try {
    const { length } = data;
    if (fitsWhole(length, aad)) {
      whole(setKey(key, nonce), 0, aad, data, length);
      return takePiece(length + TAG_LEN, output);
    }
    startAead(key, nonce, aad, 0);
    output ??= new Uint8Array(length + TAG_LEN);
    pump(outOfHarm(data, output), output);
    wasm.finish();
    output.set(memory.subarray(tagAt, pieceAt), length);
    return output;
  } finally {
    wipe();
  }
}

/** Returns nothing for a forgery, and then has not written to `output`. */
export function open(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array | undefined, sealed: Uint8Array, output?: Bytes): Bytes | undefined {
  if (!keyAt) load();
  try {
    const length = sealed.length - TAG_LEN;
    if (fitsWhole(length, aad)) {
      return whole(setKey(key, nonce), 1, aad, sealed, length) ? takePiece(length, output) : undefined;
    }
    startAead(key, nonce, aad, 1);
    memory.set(sealed.subarray(length), tagAt);
    let data = sealed.subarray(0, length);
    if (!output) {
      const plaintext = new Uint8Array(length);
      pump(data, plaintext);
      if (wasm.finish()) return plaintext;
      plaintext.fill(0);
      return undefined;
    }
    // One pass verifies and a second writes. Another thread could change shared memory in between.
    if (data.buffer[Symbol.toStringTag] === 'SharedArrayBuffer') data = new Uint8Array(data);
    pump(data);
    return wasm.finish() ? xor(key, nonce, 1, data, output) : undefined;
  } finally {
    wipe();
  }
}
