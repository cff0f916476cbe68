/* intel-ipsec-mb through its job API, which does a whole AEAD in one unchecked call. */
#include <intel-ipsec-mb.h>
#include <string.h>

#include "plugin.h"

static IMB_MGR *best_manager, *avx2_manager;

struct state {
    uint8_t key[KEY_LEN];
    IMB_MGR *manager;
};

static const char *start_best(void) {
    if (!best_manager && (best_manager = alloc_mb_mgr(0)))
        init_mb_mgr_auto(best_manager, NULL);
    return best_manager ? imb_get_version_str() : NULL;
}

static const char *start_avx2(void) {
    if (!avx2_manager && __builtin_cpu_supports("avx2") && (avx2_manager = alloc_mb_mgr(0)))
        init_mb_mgr_avx2(avx2_manager);
    return avx2_manager ? imb_get_version_str() : NULL;
}

static void set_key_best(void *opaque, const uint8_t *key) {
    struct state *state = opaque;
    memcpy(state->key, key, KEY_LEN);
    state->manager = best_manager;
}

static void set_key_avx2(void *opaque, const uint8_t *key) {
    struct state *state = opaque;
    memcpy(state->key, key, KEY_LEN);
    state->manager = avx2_manager;
}

static IMB_JOB *next_job(struct state *state, IMB_CIPHER_MODE cipher, IMB_HASH_ALG hash,
                         const uint8_t *nonce, uint8_t *text, size_t len, uint8_t *tag) {
    IMB_JOB *job = IMB_GET_NEXT_JOB(state->manager);
    job->cipher_mode = cipher;
    job->hash_alg = hash;
    job->cipher_direction = IMB_DIR_ENCRYPT;
    job->chain_order = IMB_ORDER_CIPHER_HASH;
    job->enc_keys = job->dec_keys = state->key;
    job->key_len_in_bytes = KEY_LEN;
    job->iv = nonce;
    job->iv_len_in_bytes = 12;
    job->src = job->dst = text;
    job->cipher_start_src_offset_in_bytes = job->hash_start_src_offset_in_bytes = 0;
    job->msg_len_to_cipher_in_bytes = job->msg_len_to_hash_in_bytes = len;
    job->auth_tag_output = tag;
    job->auth_tag_output_len_in_bytes = TAG_LEN;
    return job;
}

/* These algorithms have no multi-buffer code, so a job is complete on return. */
static int submit(struct state *state) {
    IMB_JOB *job = IMB_SUBMIT_JOB_NOCHECK(state->manager);
    return job && job->status == IMB_STATUS_COMPLETED;
}

static IMB_JOB *aead_job(struct state *state, const uint8_t *nonce, const uint8_t *aad,
                         size_t aad_len, uint8_t *text, size_t len, uint8_t *tag) {
    IMB_JOB *job = next_job(state, IMB_CIPHER_CHACHA20_POLY1305, IMB_AUTH_CHACHA20_POLY1305,
                            nonce, text, len, tag);
    job->u.CHACHA20_POLY1305.aad = aad;
    job->u.CHACHA20_POLY1305.aad_len_in_bytes = aad_len;
    return job;
}

static int aead_seal(CALL) {
    aead_job(state, nonce, aad, aad_len, text, len, tag);
    return submit(state);
}

static int aead_open(CALL) {
    uint8_t computed[TAG_LEN];
    IMB_JOB *job = aead_job(state, nonce, aad, aad_len, text, len, computed);
    job->cipher_direction = IMB_DIR_DECRYPT;
    job->chain_order = IMB_ORDER_HASH_CIPHER;
    return submit(state) && memcmp(computed, tag, TAG_LEN) == 0;
}

static int poly1305_seal(void *opaque, const uint8_t *nonce, const uint8_t *aad, size_t aad_len,
                         uint8_t *text, size_t len, uint8_t *tag) {
    struct state *state = opaque;
    IMB_JOB *job = next_job(state, IMB_CIPHER_NULL, IMB_AUTH_POLY1305, nonce, text, len, tag);
    job->u.POLY1305._key = state->key;
    return submit(state);
}

static int poly1305_open(CALL) {
    uint8_t computed[TAG_LEN];
    return poly1305_seal(state, nonce, aad, aad_len, text, len, computed) &&
           memcmp(computed, tag, TAG_LEN) == 0;
}

static int chacha20(CALL) {
    if (len == 0) /* The library allows no empty job here. */
        return 1;
    next_job(state, IMB_CIPHER_CHACHA20, IMB_AUTH_NULL, nonce, text, len, tag);
    return submit(state);
}

#define PLUGIN(start, set_key, seal, open) {sizeof(struct state), start, set_key, seal, open}

const struct plugin ipsec_mb_aead = PLUGIN(start_best, set_key_best, aead_seal, aead_open);
const struct plugin ipsec_mb_aead_avx2 = PLUGIN(start_avx2, set_key_avx2, aead_seal, aead_open);
const struct plugin ipsec_mb_chacha20 = PLUGIN(start_best, set_key_best, chacha20, chacha20);
const struct plugin ipsec_mb_poly1305 =
    PLUGIN(start_best, set_key_best, poly1305_seal, poly1305_open);
const struct plugin ipsec_mb_chacha20_avx2 = PLUGIN(start_avx2, set_key_avx2, chacha20, chacha20);
const struct plugin ipsec_mb_poly1305_avx2 =
    PLUGIN(start_avx2, set_key_avx2, poly1305_seal, poly1305_open);
