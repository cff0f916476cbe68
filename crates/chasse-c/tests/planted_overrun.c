/* A planted fault: the library is told to read past an allocation, and a memory checker must object. */
#include "check.h"

int main(void) {
    uint8_t *key = noise(CHASSE_KEY_LEN), *message = noise(16), tag[CHASSE_TAG_LEN];
    OK(chasse_poly1305(tag, message, 32, key));
    free(key), free(message);
    return 0;
}
