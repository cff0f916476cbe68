/* LibTomCrypt: portable C, with table-driven AES and GHASH. */
#include <string.h>
#include <tomcrypt.h>

#include "plugin.h"

enum { NONCE_LEN = 12, BLOCK = 16 };

static int aes, camellia;

static const char *start(void) {
    aes = register_cipher(&aes_desc);
    camellia = register_cipher(&camellia_desc);
    return aes >= 0 && camellia >= 0 ? SCRYPT : NULL;
}

/* Its functions return CRYPT_OK, which is zero. A failed set-up shows in the output check. */

static void chacha20_set_key(void *state, const uint8_t *key) {
    chacha_setup(state, key, KEY_LEN, 20);
}

static int chacha20(CALL) {
    return !(chacha_ivctr32(state, nonce, NONCE_LEN, 0) || chacha_crypt(state, text, len, text));
}

static void aead_set_key(void *state, const uint8_t *key) {
    chacha20poly1305_init(state, key, KEY_LEN);
}

static int aead_start(chacha20poly1305_state *state, const uint8_t *nonce, const uint8_t *aad,
                      size_t aad_len, size_t len) {
    /* Release 1.18.2 pads the associated data only once text arrives, so an empty text would
     * get a wrong tag. */
    static const uint8_t zeros[BLOCK];
    int failed = chacha20poly1305_setiv(state, nonce, NONCE_LEN) ||
                 chacha20poly1305_add_aad(state, aad, aad_len);
    if (failed || len > 0)
        return failed;
    state->aadflg = 0;
    return poly1305_process(&state->poly, zeros, -aad_len % BLOCK);
}

/* Finishing wipes the key, so each message works on a copy of the keyed state. */
static int aead_seal(void *keyed, const uint8_t *nonce, const uint8_t *aad, size_t aad_len,
                     uint8_t *text, size_t len, uint8_t *tag) {
    chacha20poly1305_state state = *(chacha20poly1305_state *)keyed;
    unsigned long tag_len = TAG_LEN;
    return !(aead_start(&state, nonce, aad, aad_len, len) ||
             chacha20poly1305_encrypt(&state, text, len, text) ||
             chacha20poly1305_done(&state, tag, &tag_len));
}

static int aead_open(void *keyed, const uint8_t *nonce, const uint8_t *aad, size_t aad_len,
                     uint8_t *text, size_t len, uint8_t *tag) {
    chacha20poly1305_state state = *(chacha20poly1305_state *)keyed;
    uint8_t computed[TAG_LEN];
    unsigned long tag_len = TAG_LEN;
    return !(aead_start(&state, nonce, aad, aad_len, len) ||
             chacha20poly1305_decrypt(&state, text, len, text) ||
             chacha20poly1305_done(&state, computed, &tag_len) || mem_neq(computed, tag, TAG_LEN));
}

static void gcm128_set_key(void *state, const uint8_t *key) { gcm_init(state, aes, key, 16); }

static void gcm256_set_key(void *state, const uint8_t *key) { gcm_init(state, aes, key, 32); }

static int gcm(void *state, const uint8_t *nonce, const uint8_t *aad, size_t aad_len,
               uint8_t *text, size_t len, uint8_t *tag, int direction) {
    unsigned long tag_len = TAG_LEN;
    return !(gcm_reset(state) || gcm_add_iv(state, nonce, NONCE_LEN) ||
             gcm_add_aad(state, aad, aad_len) || gcm_process(state, text, len, text, direction) ||
             gcm_done(state, tag, &tag_len));
}

static int gcm_seal(CALL) {
    return gcm(state, nonce, aad, aad_len, text, len, tag, GCM_ENCRYPT);
}

static int gcm_open(CALL) {
    uint8_t computed[TAG_LEN];
    return gcm(state, nonce, aad, aad_len, text, len, computed, GCM_DECRYPT) &&
           !mem_neq(computed, tag, TAG_LEN);
}

static const uint8_t zero_iv[BLOCK];

static void ctr_set_key(void *state, const uint8_t *key) {
    ctr_start(aes, zero_iv, key, KEY_LEN, 0, CTR_COUNTER_BIG_ENDIAN, state);
}

static int ctr(CALL) {
    return !(ctr_setiv(nonce, BLOCK, state) || ctr_encrypt(text, text, len, state));
}

static void aes_cbc_set_key(void *state, const uint8_t *key) {
    cbc_start(aes, zero_iv, key, KEY_LEN, 0, state);
}

static void camellia_cbc_set_key(void *state, const uint8_t *key) {
    cbc_start(camellia, zero_iv, key, KEY_LEN, 0, state);
}

/* The last, padded block moves out of the text and into the tag. */
static int cbc_seal(CALL) {
    size_t rest = len % BLOCK, whole = len - rest;
    memset(tag, BLOCK - rest, BLOCK);
    memcpy(tag, text + whole, rest);
    memset(text + whole, 0, rest);
    return !(cbc_setiv(nonce, BLOCK, state) || cbc_encrypt(text, text, whole, state) ||
             cbc_encrypt(tag, tag, BLOCK, state));
}

static int cbc_open(CALL) {
    size_t rest = len % BLOCK, whole = len - rest;
    int failed = cbc_setiv(nonce, BLOCK, state) || cbc_decrypt(text, text, whole, state) ||
                 cbc_decrypt(tag, tag, BLOCK, state);
    memcpy(text + whole, tag, rest);
    return !failed;
}

#define PLUGIN(state, set_key, seal, open) {sizeof(state), start, set_key, seal, open}

const struct plugin tomcrypt_chacha20 = PLUGIN(chacha_state, chacha20_set_key, chacha20, chacha20);
const struct plugin tomcrypt_aead =
    PLUGIN(chacha20poly1305_state, aead_set_key, aead_seal, aead_open);
const struct plugin tomcrypt_aes_128_gcm = PLUGIN(gcm_state, gcm128_set_key, gcm_seal, gcm_open);
const struct plugin tomcrypt_aes_256_gcm = PLUGIN(gcm_state, gcm256_set_key, gcm_seal, gcm_open);
const struct plugin tomcrypt_aes_256_ctr = PLUGIN(symmetric_CTR, ctr_set_key, ctr, ctr);
const struct plugin tomcrypt_aes_256_cbc =
    PLUGIN(symmetric_CBC, aes_cbc_set_key, cbc_seal, cbc_open);
const struct plugin tomcrypt_camellia_256_cbc =
    PLUGIN(symmetric_CBC, camellia_cbc_set_key, cbc_seal, cbc_open);
