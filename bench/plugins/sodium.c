/* libsodium, which takes its key with every message. */
#include <sodium.h>
#include <string.h>

#include "plugin.h"

/* Without initialisation it would run its portable code. */
static const char *start(void) {
    return sodium_init() >= 0 ? sodium_version_string() : NULL;
}

static void set_key(void *state, const uint8_t *key) {
    memcpy(state, key, KEY_LEN);
}

/* Exports `name`, given two calls that return zero for success. */
#define PLUGIN(name, seal, open)                                                                  \
    static int name##_seal(CALL) { const uint8_t *key = state; return !seal; }                    \
    static int name##_open(CALL) { const uint8_t *key = state; return !open; }                    \
    const struct plugin name = {KEY_LEN, start, set_key, name##_seal, name##_open}

#define AEAD(name, api)                                                                           \
    PLUGIN(name, api##_encrypt_detached(text, tag, NULL, text, len, aad, aad_len, NULL, nonce, key), \
           api##_decrypt_detached(text, NULL, text, len, tag, aad, aad_len, nonce, key))

#define STREAM(name, xor)                                                                         \
    PLUGIN(name, xor(text, text, len, nonce, key), xor(text, text, len, nonce, key))

AEAD(sodium_aead, crypto_aead_chacha20poly1305_ietf);
AEAD(sodium_xaead, crypto_aead_xchacha20poly1305_ietf);
STREAM(sodium_chacha20, crypto_stream_chacha20_ietf_xor);
STREAM(sodium_xchacha20, crypto_stream_xchacha20_xor);
STREAM(sodium_salsa20, crypto_stream_salsa20_xor);
PLUGIN(sodium_poly1305, crypto_onetimeauth_poly1305(tag, text, len, key),
       crypto_onetimeauth_poly1305_verify(tag, text, len, key));
