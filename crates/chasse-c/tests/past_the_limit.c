/* One byte more than a nonce can cover is refused. Too large a mapping for valgrind. */
#define _DEFAULT_SOURCE
#include <sys/mman.h>

#include "check.h"

int main(void) {
    static const uint8_t key[CHASSE_KEY_LEN], nonce[CHASSE_NONCE_LEN];
    const chasse_algorithm aead = CHASSE_CHACHA20_POLY1305;
    const size_t len = (1ULL << 38) - 63, sealed_len = len + CHASSE_TAG_LEN;
    /* Any access to the text would crash. */
    uint8_t *text = mmap(NULL, sealed_len, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(text != MAP_FAILED);

    uint8_t tag[CHASSE_TAG_LEN] = {0};
    FAILS(TOO_LONG, chasse_seal(aead, text, sealed_len, text, len, NULL, 0, nonce, 12, key));
    FAILS(TOO_LONG, chasse_open_detached(aead, text, text, len, tag, NULL, 0, nonce, 12, key));
    FAILS(TOO_LONG, chasse_stream_xor(20, text, text, len, nonce, 12, 1, 0, key));
    chasse_packet packet = {text, sealed_len, NULL, 0, nonce, 12, key};
    FAILS(TOO_LONG, chasse_seal_batch(aead, &packet, 1));
    puts("a text past the limit was refused");
    return 0;
}
