// The header serves C++, and each library opens what the other sealed.
#include <array>
#include <vector>

#include "check.h"

int main() {
    CHECK(sodium_init() >= 0);
    std::array<uint8_t, CHASSE_KEY_LEN> key{};
    std::array<uint8_t, CHASSE_XNONCE_LEN> nonce{};
    OK(chasse_random(key.data(), key.size()));
    CHECK(!sodium_is_zero(key.data(), key.size()));

    // An empty vector's data() is null.
    for (size_t len : {0, 1, 1420, 70000}) {
        std::vector<uint8_t> text(len, 'c'), opened(len), sealed(len + CHASSE_TAG_LEN);
        OK(chasse_random(nonce.data(), nonce.size()));
        OK(chasse_seal(CHASSE_XCHACHA20_POLY1305, sealed.data(), sealed.size(), text.data(),
                       text.size(), nullptr, 0, nonce.data(), nonce.size(), key.data()));
        CHECK(crypto_aead_xchacha20poly1305_ietf_decrypt(opened.data(), nullptr, nullptr,
                                                         sealed.data(), sealed.size(), nullptr, 0,
                                                         nonce.data(), key.data()) == 0);
        CHECK(opened == text);

        text.assign(len, 'h');
        OK(chasse_random(nonce.data(), nonce.size()));
        crypto_aead_xchacha20poly1305_ietf_encrypt(sealed.data(), nullptr, text.data(), text.size(),
                                                   nullptr, 0, nullptr, nonce.data(), key.data());
        OK(chasse_open(CHASSE_XCHACHA20_POLY1305, opened.data(), opened.size(), sealed.data(),
                       sealed.size(), nullptr, 0, nonce.data(), nonce.size(), key.data()));
        CHECK(opened == text);
    }
    puts("C++ exchanges messages with libsodium");
}
