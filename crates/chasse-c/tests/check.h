/* Assertions that NDEBUG can't remove, and buffers for valgrind to watch. */
#ifndef CHECK_H
#define CHECK_H

#include <chasse.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                      \
    do {                                                                      \
        if (!(condition)) {                                                   \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);   \
            exit(1);                                                          \
        }                                                                     \
    } while (0)

#define OK(call) CHECK((call) == CHASSE_OK)
#define FAILS(code, call) CHECK((call) == CHASSE_ERROR_##code)
#define SAME(left, right, len) CHECK(memcmp(left, right, len) == 0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Exactly len bytes, uninitialised. */
static inline uint8_t *blank(size_t len) {
    uint8_t *bytes = (uint8_t *)malloc(len ? len : 1);
    CHECK(bytes);
    return bytes;
}

/* Exactly len bytes, different at each call and the same in each run. */
static inline uint8_t *noise(size_t len) {
    static uint8_t seed[randombytes_SEEDBYTES];
    uint8_t *bytes = blank(len);
    sodium_increment(seed, sizeof seed);
    randombytes_buf_deterministic(bytes, len, seed);
    return bytes;
}

#endif
