"""Times chasse and pyca/cryptography in short turns, and prints a table."""

import os
import platform
from statistics import median
from timeit import Timer

import cryptography
from cryptography.hazmat.primitives.ciphers import aead as pyca

import chasse

ROUNDS = 101
TURN_SECONDS = 0.002
BATCH_LEN = 64
KEY = os.urandom(32)


def timer(cipher: object, statement: str, length: int) -> Timer:
    nonce, text, aad = os.urandom(12), os.urandom(length), os.urandom(13)
    names = {
        "cipher": cipher,
        "nonce": nonce,
        "text": text,
        "aad": aad,
        "sealed": pyca.ChaCha20Poly1305(KEY).encrypt(nonce, text, aad),
        "nonces": [nonce] * BATCH_LEN,
        "texts": [text] * BATCH_LEN,
        "aads": [aad] * BATCH_LEN,
    }
    return Timer(statement, globals=names)


def compare(name: str, length: int, ours: str, theirs: str, messages: int = 1) -> None:
    """Print the median time per message of each statement, and the median ratio."""
    timers = [
        timer(chasse.ChaCha20Poly1305(KEY), ours, length),
        timer(pyca.ChaCha20Poly1305(KEY), theirs, length),
    ]
    calls = int(TURN_SECONDS / (timers[1].timeit(100) / 100)) + 1
    times: list[list[float]] = [[], []]
    for round_ in range(ROUNDS):
        for side in (round_ % 2, 1 - round_ % 2):
            # The clock rate is at first still the other side's.
            timers[side].timeit(calls // 2)
            times[side].append(timers[side].timeit(calls) / calls / messages * 1e9)
    ratio = median(slow / fast for fast, slow in zip(*times, strict=True))
    nanoseconds = " | ".join(f"{median(side):.0f}" for side in times)
    print(f"| `{name}` | {length} | {nanoseconds} | {ratio:.2f}× |")


def main() -> None:
    print(
        f"chasse {chasse.__version__} ({chasse.backend()}),",
        f"cryptography {cryptography.__version__}, Python {platform.python_version()}\n",
    )
    print("| Method | Bytes | chasse, ns | pyca, ns | Speed |\n|---|--:|--:|--:|--:|")
    for name, data in [("encrypt", "text"), ("decrypt", "sealed")]:
        statement = f"cipher.{name}(nonce, {data}, aad)"
        for length in (64, 1420, 16384):
            compare(name, length, statement, statement)
    batch = "cipher.encrypt_many(nonces, texts, aads)"
    loop = "list(map(cipher.encrypt, nonces, texts, aads))"
    for length in (64, 1420):
        compare("encrypt_many", length, batch, loop, BATCH_LEN)


if __name__ == "__main__":
    main()
