/* A planted fault: the library is told to read past an allocation, and a memory checker must object.
   It goes through the cipher, because AddressSanitizer can't see the loads in the MAC's assembly. */
#include "check.h"

int main(void) {
    uint8_t *key = noise(CHASSE_KEY_LEN), *message = noise(32), nonce[12] = {0}, out[64];
    OK(chasse_stream_xor(20, out, message, sizeof out, nonce, sizeof nonce, 0, 0, key));
    free(key), free(message);
    return 0;
}
