/* An ordinary libsodium program. It prints every result and a hash of all that a call could have
 * written, so it must print the same with libchasse_sodium as without. */
#define _DEFAULT_SOURCE
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM(name) crypto_secretstream_xchacha20poly1305_##name
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ROOM 17000

/* Everything that a call may write. Each call starts from fresh noise. */
static struct {
    unsigned long long len;
    STREAM(state) sender, receiver;
    uint8_t tag, key[32], nonce[24], mac[16], aad[64], text[ROOM], sealed[ROOM], opened[ROOM];
} w;

/* A generator of the program's own, which init_push must use. */
static const char *generator_name(void) { return "xorshift"; }
static uint32_t next(void) {
    static uint64_t x = 1;
    x ^= x << 13, x ^= x >> 7, x ^= x << 17;
    return x >> 32;
}
static void fill(void *bytes, size_t len) {
    for (size_t i = 0; i < len; i++) ((uint8_t *)bytes)[i] = next();
}

static void show(const char *call, size_t len, long result) {
    uint8_t hash[8];
    char digits[17];
    crypto_shorthash(hash, (uint8_t *)&w, sizeof w, (const uint8_t *)"sixteen key bytes");
    printf("%zu: %s = %ld, %s\n", len, call, result, sodium_bin2hex(digits, 17, hash, 8));
}
#define SHOW(call) show(#call, len, call)

/* Shows how a call ends that may be misuse: 42 from the handler, or 0. */
static void on_misuse(void) { _exit(42); }
#define SHOW_END(call)                                    \
    do {                                                  \
        int status;                                       \
        if (fflush(stdout), fork() == 0) _exit(call);     \
        wait(&status);                                    \
        show(#call, len, status);                         \
    } while (0)

#define AEAD(prefix) {prefix##_encrypt, prefix##_decrypt, prefix##_encrypt_detached, prefix##_decrypt_detached}
static const struct aead {
    __typeof__(&crypto_aead_chacha20poly1305_encrypt) seal;
    __typeof__(&crypto_aead_chacha20poly1305_decrypt) open;
    __typeof__(&crypto_aead_chacha20poly1305_encrypt_detached) seal_detached;
    __typeof__(&crypto_aead_chacha20poly1305_decrypt_detached) open_detached;
} aeads[] = {AEAD(crypto_aead_chacha20poly1305), AEAD(crypto_aead_chacha20poly1305_ietf),
             AEAD(crypto_aead_xchacha20poly1305_ietf)};

static void aead(const struct aead *a, size_t len) {
    size_t n = next() % sizeof w.aad;
    const uint8_t *aad = n ? w.aad : NULL, *text = len ? w.text : NULL;
    SHOW(a->seal(w.sealed, &w.len, text, len, aad, n, NULL, w.nonce, w.key));
    for (int forged = 0; forged < 2; forged++) {
        SHOW(a->open(w.opened, &w.len, NULL, w.sealed, len + 16, aad, n, w.nonce, w.key));
        SHOW(a->open(NULL, &w.len, NULL, w.sealed, len + 16, aad, n, w.nonce, w.key));
        w.sealed[next() % (len + 16)] ^= 1 << next() % 8;
    }
    SHOW(a->open(w.text, &w.len, NULL, w.sealed, len % 16, aad, n, w.nonce, w.key));
    SHOW(a->open(w.sealed, NULL, NULL, w.sealed, len + 16, aad, n, w.nonce, w.key));
    SHOW(a->seal_detached(w.text, w.mac, &w.len, w.text, len, aad, n, NULL, w.nonce, w.key));
    SHOW(a->open_detached(w.text, NULL, w.text, len, w.mac, aad, n, w.nonce, w.key));
    SHOW(a->open_detached(w.opened, NULL, w.text, len, w.mac, aad, n, w.nonce, w.key));
    /* The output covers the associated data, the nonce and the key. */
    SHOW(a->seal(w.sealed, NULL, text, len, w.sealed + 3, n, NULL, w.sealed + 9, w.sealed + 20));
}

static void streams(size_t len) {
    SHOW(crypto_stream_chacha20(w.opened, len, w.nonce, w.key));
    SHOW(crypto_stream_chacha20_ietf(w.opened, len, w.nonce, w.key));
    SHOW(crypto_stream_xchacha20(w.opened, len, w.nonce, w.key));
    SHOW(crypto_stream_chacha20_xor(w.opened, w.text, len, w.nonce, w.key));
    SHOW(crypto_stream_chacha20_ietf_xor(w.text, w.text, len, w.nonce, w.text));
    SHOW(crypto_stream_xchacha20_xor(w.opened, w.text, len, w.nonce, w.key));
    uint32_t last = len ? -(uint32_t)((len + 63) / 64) : UINT32_MAX;
    SHOW(crypto_stream_chacha20_ietf_xor_ic(w.opened, w.text, len, w.nonce, last, w.key));
    uint64_t counters[] = {next(), UINT32_MAX - next() % 20, UINT64_MAX - next() % 20};
    for (size_t i = 0; i < COUNT(counters); i++) {
        SHOW(crypto_stream_chacha20_xor_ic(w.opened, w.text, len, w.nonce, counters[i], w.key));
        SHOW(crypto_stream_xchacha20_xor_ic(w.text, w.text, len, w.nonce, counters[i], w.key));
    }
}

static void onetimeauth(size_t len) {
    SHOW(crypto_onetimeauth(w.mac, w.text, len, w.key));
    SHOW(crypto_onetimeauth_poly1305_verify(w.mac, w.text, len, w.key));
    SHOW(crypto_onetimeauth_poly1305(w.text, w.text, len, w.key));
    SHOW(crypto_onetimeauth_verify(w.mac, w.text, len, w.key));
    /* A state is copied, passes between the two names, and is used after its end. */
    crypto_onetimeauth_state state, copy;
    size_t cut = next() % (len + 1);
    SHOW(len % 2 ? crypto_onetimeauth_init(&state, w.key) : crypto_onetimeauth_poly1305_init(&state, w.key));
    SHOW(crypto_onetimeauth_poly1305_update(&state, cut ? w.text : NULL, cut));
    copy = state;
    SHOW(crypto_onetimeauth_final(&state, w.mac));
    SHOW(crypto_onetimeauth_update(&copy, w.text + cut, len - cut));
    SHOW(crypto_onetimeauth_poly1305_final(&copy, w.mac));
    SHOW(crypto_onetimeauth_final(&copy, w.mac));
}

static void secretstream(size_t len) {
    SHOW(STREAM(init_push)(&w.sender, w.nonce, w.key));
    SHOW(STREAM(init_pull)(&w.receiver, w.nonce, w.key));
    if (len % 3 == 0) /* The counter is about to wrap. */
        memset(w.sender.nonce, 0xff, 4), memset(w.receiver.nonce, 0xff, 4);
    const uint8_t tags[] = {0, 1, 2, next(), 3, 0};
    for (size_t i = 0; i < COUNT(tags); i++) {
        size_t n = next() % sizeof w.aad, at = next() % (len + 17);
        uint8_t *out = i % 2 ? w.opened : w.sealed + 1, *text = i % 3 ? w.text : w.sealed + 1;
        SHOW(STREAM(push)(&w.sender, w.sealed, i ? &w.len : NULL, text, len, w.aad, n, tags[i]));
        SHOW(STREAM(pull)(&w.receiver, out, &w.len, &w.tag, w.sealed, len % 17, w.aad, n));
        w.sealed[at] ^= 1;
        SHOW(STREAM(pull)(&w.receiver, w.sealed, NULL, NULL, w.sealed, len + 17, w.aad, n));
        w.sealed[at] ^= 1;
        SHOW(STREAM(pull)(&w.receiver, len ? out : NULL, &w.len, &w.tag, w.sealed, len + 17, w.aad, n));
        if (i == 1) STREAM(rekey)(&w.sender), STREAM(rekey)(&w.receiver);
    }
}

/* These stay libsodium's, and call the functions that were replaced. */
static void internal_callers(size_t len) {
    SHOW(crypto_secretbox_easy(w.sealed, w.text, len, w.nonce, w.key));
    SHOW(crypto_secretbox_open_easy(w.opened, w.sealed, len + 16, w.nonce, w.key));
    SHOW(crypto_secretbox_xchacha20poly1305_easy(w.text + 1, w.text, len, w.nonce, w.key));
    SHOW(crypto_secretbox_xchacha20poly1305_open_easy(w.text, w.text + 1, len + 16, w.nonce, w.key));
    SHOW((randombytes_buf_deterministic(w.opened, len, w.key), 0));
}

/* libsodium's vector code garbles some overlaps, so its side of the comparison gets a copy. */
static void overlapping(size_t len, int really) {
    static uint8_t copy[ROOM];
    uint8_t *in = w.text + 100, *out = in - 70 + next() % 140;
#define IN (really ? in : memcpy(copy, in, len + 17))
    SHOW(crypto_stream_chacha20_xor(out, IN, len, w.nonce, w.key));
    SHOW(aeads[len % 3].seal(out, NULL, IN, len, NULL, 0, NULL, w.nonce, w.key));
    memmove(in, out, len + 16);
    SHOW(aeads[len % 3].open(out, NULL, NULL, IN, len + 16, NULL, 0, w.nonce, w.key));
    SHOW(STREAM(push)(&w.sender, out, NULL, IN, len, out, 9, 0));
    w.receiver = w.sender;
    SHOW(STREAM(push)(&w.sender, in, NULL, w.opened, len, NULL, 0, 0));
    SHOW(STREAM(pull)(&w.receiver, out, NULL, NULL, IN, len + 17, NULL, 0));
}

/* The output's second page is read-only, so an open stops there. Its first must show no text. */
static uint8_t *pages;
static size_t page_len;
static void on_fault(int number) {
    (void)number;
    _exit(sodium_is_zero(pages, page_len) ? 7 : 8);
}
static int forge_into_watched_memory(const struct aead *a) {
    page_len = sysconf(_SC_PAGESIZE);
    pages = mmap(NULL, 2 * page_len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page_len, page_len, PROT_READ);
    signal(SIGSEGV, on_fault);
    return a->open(pages + page_len - 2048, NULL, NULL, w.text, 4096, NULL, 0, w.nonce, w.key);
}

int main(int argc, char **argv) {
    static randombytes_implementation generator = {generator_name, next, NULL, NULL, fill, NULL};
    if (randombytes_set_implementation(&generator) || sodium_init() < 0 || sodium_set_misuse_handler(on_misuse))
        return 1;
    size_t len;
    for (len = 0; len < ROOM - 200; len += len < 140 ? 1 : 1 + len / 11) {
        fill(&w, sizeof w);
        for (size_t i = 0; i < COUNT(aeads); i++) aead(&aeads[i], len);
        streams(len), onetimeauth(len), secretstream(len), internal_callers(len);
        overlapping(len, argc > 1 && strcmp(argv[1], "--overlap") == 0);
    }
    for (size_t i = 0; i < COUNT(aeads); i++) {
        SHOW_END(forge_into_watched_memory(&aeads[i]));
        SHOW_END(aeads[i].seal(w.sealed, NULL, w.text, -1, NULL, 0, NULL, w.nonce, w.key));
    }
    SHOW_END(aeads[1].seal(w.sealed, NULL, w.text, (1ULL << 38) - 63, NULL, 0, NULL, w.nonce, w.key));
    SHOW_END(crypto_stream_chacha20_ietf(w.opened, (1ULL << 38) + 1, w.nonce, w.key));
    SHOW_END(crypto_stream_chacha20_ietf_xor_ic(w.opened, w.text, 65, w.nonce, UINT32_MAX, w.key));
    SHOW_END(STREAM(push)(&w.sender, w.sealed, NULL, w.text, (1ULL << 38) - 127, NULL, 0, 0));
    SHOW_END(STREAM(pull)(&w.sender, w.opened, NULL, NULL, w.sealed, (1ULL << 38) - 110, NULL, 0));
    return 0;
}
