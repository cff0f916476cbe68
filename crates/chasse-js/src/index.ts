// The API of @noble/ciphers/chacha.js: its arguments, and its refusals in its order.
import { type Bytes, TAG_LEN, open, overlap, seal, xor } from './engine.js';

/** A key, a nonce and associated data, for one message. */
export interface Cipher {
  /** Returns the ciphertext and then a 16-byte tag, in `output` if given. It works only once. */
  encrypt(plaintext: Uint8Array, output?: Uint8Array): Bytes;
  /** Returns the plaintext, in `output` if given. For a forgery it throws, and writes nothing. */
  decrypt(ciphertext: Uint8Array, output?: Uint8Array): Bytes;
}

/** Makes a {@link Cipher}, which copies the nonce, but reads the key and `aad` when it is used. */
export interface Aead {
  (key: Uint8Array, nonce: Uint8Array, aad?: Uint8Array): Cipher;
  blockSize: number;
  nonceLength: number;
  tagLength: number;
  withAAD: true;
}

/** Returns `data` XORed with the keystream from the 64-byte block `counter` on. */
export type Stream = (key: Uint8Array, nonce: Uint8Array, data: Uint8Array, output?: Uint8Array, counter?: number) => Bytes;

const KEY_LEN = 32;
const BLOCK_LEN = 64;
/** noble stops one block short of the counter's end, so this does too. */
const BLOCKS = 2 ** 32 - 1;

/** An array from another frame or `vm` context is no instance of this one's class. */
function isBytes(value: unknown): value is Bytes {
  return value instanceof Uint8Array || (ArrayBuffer.isView(value) && (value as Bytes)[Symbol.toStringTag] === 'Uint8Array');
}

function requireBytes(name: string, value: unknown, length?: number): asserts value is Bytes {
  if (!isBytes(value)) throw new TypeError(`${name} must be a Uint8Array, not ${value === null ? 'null' : typeof value}`);
  if (length !== undefined && value.length !== length) {
    throw new RangeError(`${name} must be ${length} bytes, not ${value.length}`);
  }
}

function requireKeystream(counter: number, length: number): void {
  if (counter >= BLOCKS || length > (BLOCKS - counter) * BLOCK_LEN) {
    throw new Error('counter overflow: too much data for one key and nonce');
  }
}

function requireOutput(output: unknown, length: number, key: Uint8Array, aad?: Uint8Array): asserts output is Bytes | undefined {
  if (output === undefined) return;
  requireBytes('output', output, length);
  if (overlap(output, key)) throw new RangeError('output must not overlap the key');
  if (aad && overlap(output, aad)) throw new RangeError('output must not overlap the associated data');
}

function aead(nonceLength: number): Aead {
  function create(key: Uint8Array, givenNonce: Uint8Array, aad?: Uint8Array, ...more: unknown[]): Cipher {
    requireBytes('key', key);
    requireBytes('nonce', givenNonce, nonceLength);
    if (aad !== undefined) requireBytes('associated data', aad);
    if (more.some(isBytes)) throw new TypeError('associated data must be one argument');
    // The caller may go on to count in the array.
    const nonce = new Uint8Array(givenNonce);
    let spent = false;
    return {
      encrypt(plaintext, output) {
        if (spent) {
          const error = new Error('cannot encrypt() twice with same key + nonce');
          throw Object.assign(error, { code: 'ERR_CIPHER_ENCRYPT_TWICE' });
        }
        spent = true;
        requireBytes('plaintext', plaintext);
        requireKeystream(1, plaintext.length);
        requireOutput(output, plaintext.length + TAG_LEN, key, aad);
        requireBytes('key', key, KEY_LEN);
        return seal(key, nonce, aad, plaintext, output);
      },
      decrypt(ciphertext, output) {
        requireBytes('ciphertext', ciphertext);
        if (ciphertext.length < TAG_LEN) throw new Error('ciphertext is shorter than its 16-byte tag');
        requireKeystream(1, ciphertext.length - TAG_LEN);
        requireOutput(output, ciphertext.length - TAG_LEN, key);
        requireBytes('key', key, KEY_LEN);
        const plaintext = open(key, nonce, aad, ciphertext, output);
        if (!plaintext) throw new Error('invalid tag');
        return plaintext;
      },
    };
  }
  return Object.assign(create, { blockSize: BLOCK_LEN, nonceLength, tagLength: TAG_LEN, withAAD: true as const });
}

function stream(nonceLength: number): Stream {
  return (key, nonce, data, output?: unknown, counter: unknown = 0) => {
    requireBytes('key', key);
    requireBytes('nonce', nonce);
    requireBytes('data', data);
    if (output !== undefined) {
      requireBytes('output', output, data.length);
      if (data.byteOffset < output.byteOffset && overlap(data, output)) {
        throw new RangeError('output must not start inside data');
      }
    }
    if (typeof counter !== 'number') throw new TypeError(`counter must be a number, not ${typeof counter}`);
    if (!Number.isSafeInteger(counter) || counter < 0) throw new RangeError(`counter must be a whole number, not ${counter}`);
    requireKeystream(counter, data.length);
    requireBytes('key', key, KEY_LEN);
    if (nonce.length !== nonceLength) throw new Error(`nonce must be ${nonceLength} bytes, not ${nonce.length}`);
    return xor(key, nonce, counter, data, output);
  };
}

/** The AEAD of RFC 8439. Its 12-byte nonce should be a counter, and must never repeat under a key. */
export const chacha20poly1305: Aead = aead(12);
/** The AEAD with a 24-byte nonce, which is safe to pick at random. */
export const xchacha20poly1305: Aead = aead(24);
/** RFC 8439's stream cipher, with a 12-byte nonce. It authenticates nothing. */
export const chacha20: Stream = stream(12);
/** The stream cipher with a 24-byte nonce. It authenticates nothing. */
export const xchacha20: Stream = stream(24);
