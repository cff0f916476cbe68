// What the WebAssembly module's memory holds once a call has returned.
import assert from 'node:assert/strict';
import { createCipheriv, randomBytes } from 'node:crypto';
import { test } from 'node:test';

import { chacha20, chacha20poly1305, xchacha20, xchacha20poly1305 } from 'chasse';

let memory, fresh;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module) {
    super(module);
    memory = this.exports.memory;
    fresh = Buffer.from(memory.buffer.slice());
  }
};

const assertUnchanged = () => assert.ok(fresh.equals(new Uint8Array(memory.buffer)), 'a call left something in memory');

test('no call leaves anything behind, whether it succeeds or fails', () => {
  for (const length of [0, 1, 64, 300, 1420, 70_000, (1 << 20) - 1, 3 << 20]) {
    const key = randomBytes(32), text = randomBytes(length), aad = randomBytes(length % 1000);
    for (const [aead, stream] of [[chacha20poly1305, chacha20], [xchacha20poly1305, xchacha20]]) {
      const nonce = randomBytes(aead.nonceLength), cipher = aead(key, nonce, aad);
      let sealed;
      for (const call of [
        () => (sealed = cipher.encrypt(text)),
        () => cipher.decrypt(sealed, text),
        () => assert.throws(() => aead(key, nonce, key).decrypt(sealed), /invalid tag/),
        () => stream(key, nonce, text),
      ]) {
        call();
        assertUnchanged();
      }
    }
  }
});

test("1 GiB gets OpenSSL's bytes, in under 2 MiB", () => {
  const key = randomBytes(32), nonce = randomBytes(12), zeros = new Uint8Array(1 << 16);
  const sealed = chacha20poly1305(key, nonce).encrypt(new Uint8Array(1 << 30));
  const peer = createCipheriv('chacha20-poly1305', key, nonce, { authTagLength: 16 });
  for (let at = 0; at < 1 << 30; at += zeros.length) {
    assert.ok(peer.update(zeros).equals(sealed.subarray(at, at + zeros.length)));
  }
  peer.final();
  assert.ok(peer.getAuthTag().equals(sealed.subarray(1 << 30)));
  assert.ok(memory.buffer.byteLength < 2 << 20);
  assertUnchanged();
});
