"""The worker of the `python` suite; bench/src/worker.rs describes the exchange."""

import math
import platform
import sys
from functools import cache
from timeit import Timer

import chasse
import cryptography
from cryptography.hazmat.primitives.ciphers import aead as pyca

KEY, NONCE, AAD = bytes(range(32)), bytes(12), bytes(13)
BATCH_LEN = 64
LIBRARIES = {"chasse": chasse, "pyca": pyca}

# By method: the expression, the name of its right result, and its number of messages.
CASES = {
    "encrypt": ("cipher.encrypt(nonce, text, aad)", "sealed", 1),
    "decrypt": ("cipher.decrypt(nonce, sealed, aad)", "text", 1),
    "encrypt_many": ("cipher.encrypt_many(nonces, texts, aads)", "sealeds", BATCH_LEN),
}
# Where a library has no such method.
STAND_INS = {("pyca", "encrypt_many"): "list(map(cipher.encrypt, nonces, texts, aads))"}


@cache
def timer(length: int, library: str, method: str) -> Timer:
    text = bytes(length)
    sealed = pyca.ChaCha20Poly1305(KEY).encrypt(NONCE, text, AAD)
    names: dict[str, object] = {
        "nonce": NONCE,
        "text": text,
        "aad": AAD,
        "sealed": sealed,
    }
    names |= {f"{name}s": [value] * BATCH_LEN for name, value in names.items()}
    names["cipher"] = LIBRARIES[library].ChaCha20Poly1305(KEY)
    expression, result, _ = CASES[method]
    expression = STAND_INS.get((library, method), expression)
    Timer(f"assert {expression} == {result}", globals=names).timeit(1)
    return Timer(expression, globals=names)


def main() -> None:
    versions = f"chasse {chasse.__version__}, cryptography {cryptography.__version__}"
    print(f"{versions}, Python {platform.python_version()}", flush=True)
    for messages, length, library, method in map(str.split, sys.stdin):
        per_call = CASES[method][2]
        calls = math.ceil(int(messages) / per_call)
        seconds = timer(int(length), library, method).timeit(calls)
        print(seconds * 1e9 / (calls * per_call), flush=True)


if __name__ == "__main__":
    main()
