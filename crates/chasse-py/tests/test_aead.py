"""One message at a time, against pyca/cryptography and PyNaCl."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import cryptography.exceptions
import pytest
from cryptography.hazmat.primitives.ciphers import aead as pyca
from nacl import bindings as sodium

import chasse

KEY = bytes(range(32))
NONCE = bytes(range(12))
LENGTHS = [*range(300), 1023, 1024, 1420, 16383, 16384, 100_001]


def pyca_encrypt(data: bytes, aad: bytes, nonce: bytes, key: bytes) -> bytes:
    return pyca.ChaCha20Poly1305(key).encrypt(nonce, data, aad)


@pytest.mark.parametrize(
    ("cls", "nonce_len", "peer"),
    [
        (chasse.ChaCha20Poly1305, 12, pyca_encrypt),
        (chasse.ChaCha20Poly1305, 12, sodium.crypto_aead_chacha20poly1305_ietf_encrypt),
        (
            chasse.XChaCha20Poly1305,
            24,
            sodium.crypto_aead_xchacha20poly1305_ietf_encrypt,
        ),
    ],
)
def test_every_method_agrees_with_the_peer(
    cls: type[chasse.ChaCha20Poly1305],
    nonce_len: int,
    peer: Callable[[bytes, bytes, bytes, bytes], bytes],
) -> None:
    for length in LENGTHS:
        key, nonce = cls.generate_key(), os.urandom(nonce_len)
        text, aad = os.urandom(length), os.urandom(length % 37)
        cipher, sealed = cls(key), peer(text, aad, nonce, key)
        assert cipher.encrypt(nonce, text, aad) == sealed
        assert cipher.decrypt(nonce, sealed, aad) == text

        output = bytearray(length + 16)
        assert cipher.encrypt_into(nonce, text, aad, output) == length + 16
        assert output == sealed
        output = bytearray(length)
        assert cipher.decrypt_into(nonce, sealed, aad, output) == length
        assert output == text


def test_keywords_are_pycas_and_associated_data_is_optional() -> None:
    cipher = chasse.ChaCha20Poly1305(key=KEY)
    sealed = pyca.ChaCha20Poly1305(KEY).encrypt(NONCE, b"text", None)
    assert cipher.encrypt(nonce=NONCE, data=b"text", associated_data=None) == sealed
    assert cipher.decrypt(NONCE, sealed) == b"text"
    buf = bytearray(4)
    cipher.decrypt_into(nonce=NONCE, data=sealed, associated_data=b"", buf=buf)
    assert buf == b"text"


def test_generated_keys_differ() -> None:
    assert len({chasse.XChaCha20Poly1305.generate_key() for _ in range(10)}) == 10


def test_a_handler_for_pyca_catches_every_flipped_bit() -> None:
    cipher = chasse.ChaCha20Poly1305(KEY)
    sealed = cipher.encrypt(NONCE, b"text", None)
    for bit in range(8 * len(sealed)):
        forged = bytearray(sealed)
        forged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(cryptography.exceptions.InvalidTag):
            cipher.decrypt(NONCE, forged, None)


def test_our_handler_catches_pycas_failures() -> None:
    with pytest.raises(chasse.InvalidTag):
        pyca.AESGCM(KEY).decrypt(NONCE, bytes(16), None)


def test_invalid_tag_is_raised_without_pyca() -> None:
    program = """
import sys
sys.modules["cryptography"] = None
import chasse
try:
    chasse.ChaCha20Poly1305(bytes(32)).decrypt(bytes(12), bytes(16))
except chasse.InvalidTag as error:
    print(type(error).__module__)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == "chasse._exceptions"


def test_a_forgery_leaves_no_plaintext_and_loses_nothing() -> None:
    cipher = chasse.ChaCha20Poly1305(KEY)
    sealed = cipher.encrypt(NONCE, os.urandom(1000), None)
    separate = bytearray(b"x" * 1000)
    with pytest.raises(chasse.InvalidTag):
        cipher.decrypt_into(NONCE, sealed, b"forged", separate)
    assert separate == bytes(1000)

    shared = memoryview(bytearray(sealed))
    with pytest.raises(chasse.InvalidTag):
        cipher.decrypt_into(NONCE, shared, b"forged", shared[:1000])
    assert shared == sealed


STRIDED = memoryview(bytearray(32))[::2]
MISTAKES: list[tuple[str, tuple[object, ...]]] = [
    *(
        (method, arguments)
        for method in ("encrypt", "decrypt")
        for arguments in [
            (bytes(11), bytes(16), None),
            (bytes(24), bytes(16), None),
            ("a" * 12, bytes(16), None),
            (None, bytes(16), None),
            (NONCE, "text", None),
            (NONCE, None, None),
            (NONCE, 16, None),
            (NONCE, [1, 2], None),
            (NONCE, STRIDED, None),
            (NONCE, bytes(16), "header"),
            (bytes(11), "text", None),
        ]
    ),
    ("decrypt", (NONCE, b"", None)),
    ("decrypt", (NONCE, bytes(15), None)),
    ("encrypt_into", (NONCE, b"", None, bytearray(15))),
    ("encrypt_into", (NONCE, b"", None, bytearray(17))),
    ("encrypt_into", (NONCE, b"", None, bytes(16))),
    ("encrypt_into", (NONCE, b"", None, bytes(17))),
    ("encrypt_into", (NONCE, b"", None, memoryview(bytes(16)))),
    ("encrypt_into", (NONCE, b"", None, STRIDED)),
    ("encrypt_into", (NONCE, b"", None, None)),
    ("encrypt_into", (bytes(8), b"", None, bytearray(16))),
    ("decrypt_into", (NONCE, bytes(20), None, bytearray(3))),
    ("decrypt_into", (NONCE, bytes(20), None, bytearray(5))),
    ("decrypt_into", (NONCE, bytes(20), None, bytes(4))),
    ("decrypt_into", (NONCE, bytes(15), None, bytearray())),
]


def raised_by(function: Callable[..., object], *arguments: object) -> type[Exception]:
    expected = (TypeError, ValueError, BufferError, chasse.InvalidTag)
    with pytest.raises(expected) as caught:
        function(*arguments)
    return caught.type


@pytest.mark.parametrize(("method", "arguments"), MISTAKES)
def test_mistakes_raise_what_pyca_raises(
    method: str, arguments: tuple[object, ...]
) -> None:
    ours = getattr(chasse.ChaCha20Poly1305(KEY), method)
    theirs = getattr(pyca.ChaCha20Poly1305(KEY), method)
    assert raised_by(ours, *arguments) is raised_by(theirs, *arguments)


@pytest.mark.parametrize("key", [b"", bytes(16), bytes(33), "k" * 32, None, 32])
def test_bad_keys_raise_what_pyca_raises(key: Any) -> None:
    expected = raised_by(pyca.ChaCha20Poly1305, key)
    for cls in (chasse.ChaCha20Poly1305, chasse.XChaCha20Poly1305, chasse.Poly1305):
        assert raised_by(cls, key) is expected
