<?php
// An ordinary PHP program. "seal" prints sealed messages, and "open" reads and checks them.
[$key, $text] = [str_repeat("k", 32), str_repeat("cha", 700)];
$aeads = ["chacha20poly1305" => 8, "chacha20poly1305_ietf" => 12, "xchacha20poly1305_ietf" => 24];
if ($argv[1] == "seal") {
    foreach ($aeads as $name => $length) {
        $nonce = random_bytes($length);
        $sealed[$name] = [$nonce, "sodium_crypto_aead_{$name}_encrypt"($text, "header", $nonce, $key)];
    }
    [$state, $header] = sodium_crypto_secretstream_xchacha20poly1305_init_push($key);
    $sealed["stream"] = [$header, sodium_crypto_secretstream_xchacha20poly1305_push($state, $text, "", 3)];
    echo serialize($sealed);
    exit;
}
$sealed = unserialize(stream_get_contents(STDIN));
foreach ($aeads as $name => $_) {
    [$nonce, $message] = $sealed[$name];
    $open = fn($aad) => "sodium_crypto_aead_{$name}_decrypt"($message, $aad, $nonce, $key);
    [$open("header"), $open("forged")] === [$text, false] or throw new Exception($name);
}
$state = sodium_crypto_secretstream_xchacha20poly1305_init_pull($sealed["stream"][0], $key);
$pulled = sodium_crypto_secretstream_xchacha20poly1305_pull($state, $sealed["stream"][1]);
$pulled === [$text, 3] or throw new Exception("secretstream");
