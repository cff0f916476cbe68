/* libgcrypt, with its handle opened and keyed beforehand. */
#include <gcrypt.h>

#include "plugin.h"

enum { NONCE_LEN = 12 };

static const char *start(void) {
    return gcry_check_version(NULL);
}

/* This must come first, and holds for the whole copy of the library. */
static const char *start_avx2(void) {
    static int masked;
    masked = masked || !gcry_control(GCRYCTL_DISABLE_HWF, "intel-avx512", NULL);
    return masked ? start() : NULL;
}

/* Its functions return zero for success. A failed set-up shows in the output check. */

static void set_key(gcry_cipher_hd_t *handle, int mode, const uint8_t *key) {
    if (!*handle)
        gcry_cipher_open(handle, GCRY_CIPHER_CHACHA20, mode, 0);
    gcry_cipher_setkey(*handle, key, KEY_LEN);
}

static void aead_set_key(void *state, const uint8_t *key) {
    set_key(state, GCRY_CIPHER_MODE_POLY1305, key);
}

static void chacha20_set_key(void *state, const uint8_t *key) {
    set_key(state, GCRY_CIPHER_MODE_STREAM, key);
}

static int aead_seal(CALL) {
    gcry_cipher_hd_t h = *(gcry_cipher_hd_t *)state;
    return !(gcry_cipher_setiv(h, nonce, NONCE_LEN) || gcry_cipher_authenticate(h, aad, aad_len) ||
             gcry_cipher_encrypt(h, text, len, NULL, 0) || gcry_cipher_gettag(h, tag, TAG_LEN));
}

static int aead_open(CALL) {
    gcry_cipher_hd_t h = *(gcry_cipher_hd_t *)state;
    return !(gcry_cipher_setiv(h, nonce, NONCE_LEN) || gcry_cipher_authenticate(h, aad, aad_len) ||
             gcry_cipher_decrypt(h, text, len, NULL, 0) || gcry_cipher_checktag(h, tag, TAG_LEN));
}

static int chacha20(CALL) {
    gcry_cipher_hd_t h = *(gcry_cipher_hd_t *)state;
    return !(gcry_cipher_setiv(h, nonce, NONCE_LEN) || gcry_cipher_encrypt(h, text, len, NULL, 0));
}

#define PLUGIN(...) {sizeof(gcry_cipher_hd_t), __VA_ARGS__}

const struct plugin gcrypt_aead = PLUGIN(start, aead_set_key, aead_seal, aead_open);
const struct plugin gcrypt_aead_avx2 = PLUGIN(start_avx2, aead_set_key, aead_seal, aead_open);
const struct plugin gcrypt_chacha20 = PLUGIN(start, chacha20_set_key, chacha20, chacha20);
const struct plugin gcrypt_chacha20_avx2 = PLUGIN(start_avx2, chacha20_set_key, chacha20, chacha20);
