/* A worker (see bench/src/worker.rs) that calls libsodium, out of place, with 13 bytes of
 * associated data. Its cases are the tables of bench/src/suites/drop_ins.rs. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define STREAM(name) crypto_secretstream_xchacha20poly1305_##name
#define AEAD(form)                                                                                  \
    (name[0] == 'i' ? crypto_aead_chacha20poly1305_ietf_##form                                      \
                    : name[0] == 'x' ? crypto_aead_xchacha20poly1305_ietf_##form : crypto_aead_chacha20poly1305_##form)

static uint8_t key[32] = {1}, nonce[24] = {2}, aad[13], *text, *sealed, *opened;
static STREAM(state) start, state;
static char name[32];
static size_t len;

static int seal(void) {
    if (name[0] != 'p') return AEAD(encrypt)(sealed, NULL, text, len, aad, 13, NULL, nonce, key);
    state = start;
    return STREAM(push)(&state, sealed, NULL, text, len, aad, 13, 0);
}

static int open_sealed(void) {
    if (name[0] != 'p') return AEAD(decrypt)(opened, NULL, NULL, sealed, len + 16, aad, 13, nonce, key);
    state = start;
    return STREAM(pull)(&state, opened, NULL, NULL, sealed, len + 17, aad, 13);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv) {
    /* The loader only warns of a missing preload, so the argument names the library to expect. */
    Dl_info found;
    assert(argc == 2 && dladdr(STREAM(push), &found) && strstr(found.dli_fname, argv[1]));
    assert(sodium_init() == 0 && STREAM(init_push)(&start, nonce, key) == 0);
    printf("libsodium %s\n", sodium_version_string());
    for (long messages; fflush(stdout), scanf("%ld %zu %31s", &messages, &len, name) == 3;) {
        size_t room = (len + 17 + 63) / 64 * 64;
        assert((text = aligned_alloc(64, 3 * room)));
        sealed = text + room, opened = sealed + room;
        memset(text, 7, len);
        assert(seal() == 0 && open_sealed() == 0 && memcmp(opened, text, len) == 0);
        int (*call)(void) = strstr(name, "seal") || strstr(name, "push") ? seal : open_sealed;
        double began = now();
        for (long i = 0; i < messages; i++) assert(call() == 0);
        printf("%f\n", (now() - began) / messages);
        free(text);
    }
    return 0;
}
