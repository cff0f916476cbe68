/* What the benchmark looks up in a plug-in: one constant `struct plugin` for each cipher. */
#ifndef CHASSE_BENCH_PLUGIN_H
#define CHASSE_BENCH_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

enum { KEY_LEN = 32, TAG_LEN = 16 };

/* Works on `text` in place and returns nonzero for success. `nonce` has 24 bytes, of which
 * a cipher takes as many as it needs. Sealing writes `tag`; opening checks it and may spoil it. */
#define CALL void *state, const uint8_t *nonce, const uint8_t *aad, size_t aad_len, \
             uint8_t *text, size_t len, uint8_t *tag
typedef int plugin_call(CALL);

struct plugin {
    /* The benchmark allocates the state: zeroed, aligned to 64 bytes, never moved. */
    size_t state_size;
    /* Returns the library's version, or null if it can't run. May be called repeatedly. */
    const char *(*start)(void);
    void (*set_key)(void *state, const uint8_t key[KEY_LEN]);
    plugin_call *seal;
    plugin_call *open;
};

#endif
