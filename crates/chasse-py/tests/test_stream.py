"""ChaCha20, against pyca/cryptography and PyNaCl."""

import os

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from nacl import bindings as sodium

import chasse

KEY = bytes(range(32))
TEXT = os.urandom(20_000)


@pytest.mark.parametrize(
    ("nonce_len", "counter"),
    [(12, 0), (12, 1), (12, 2**32 - 1000), (8, 0), (8, 2**32 + 5), (8, 2**64 - 1000)],
)
def test_pieces_agree_with_pyca(nonce_len: int, counter: int) -> None:
    nonce = os.urandom(nonce_len)
    counter_and_nonce = counter.to_bytes(16 - nonce_len, "little") + nonce
    peer = Cipher(algorithms.ChaCha20(KEY, counter_and_nonce), None).encryptor()
    stream = chasse.ChaCha20(KEY, nonce, counter=counter)
    lengths = [4, 16, 4, 0, 4, 4, 4, 16, 4, 4, 4, 4, 16, 1000, 20_000]
    for length in lengths:
        assert stream.update(TEXT[:length]) == peer.update(TEXT[:length])
    assert stream.tell() == 64 * counter + sum(lengths)


@pytest.mark.parametrize("blocks_before", range(1, 18))
def test_a_64_bit_counter_carries_in_every_lane(blocks_before: int) -> None:
    nonce, counter = os.urandom(8), 2**32 - blocks_before
    # pyca refuses to carry, so it makes each block alone.
    expected = b""
    for block in range(counter, counter + 32):
        peer = algorithms.ChaCha20(KEY, block.to_bytes(8, "little") + nonce)
        expected += Cipher(peer, None).encryptor().update(bytes(64))
    assert chasse.ChaCha20(KEY, nonce, counter).update(bytes(2048)) == expected


def test_xchacha20_agrees_with_libsodium() -> None:
    nonce = os.urandom(24)
    sealed = sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(TEXT, None, nonce, KEY)
    assert chasse.ChaCha20(KEY, nonce, 1).update(TEXT) == sealed[:-16]


@pytest.mark.parametrize("nonce_len", [8, 12, 24])
def test_seeking_and_writing_into_buffers(nonce_len: int) -> None:
    stream = chasse.ChaCha20(KEY, bytes(nonce_len))
    ciphertext = stream.update(TEXT)
    for position in [12_345, 0, 63, 64, 65]:
        stream.seek(position)
        longer = bytearray(b"x" * 103)
        assert stream.update_into(ciphertext[position : position + 100], longer) == 100
        assert longer == TEXT[position : position + 100] + b"xxx"

    stream.seek(0)
    shared = bytearray(ciphertext)
    stream.update_into(shared, shared)
    assert shared == TEXT


@pytest.mark.parametrize(
    ("nonce_len", "blocks"), [(12, 2**32), (8, 2**64), (24, 2**64)]
)
def test_the_counter_never_wraps(nonce_len: int, blocks: int) -> None:
    stream = chasse.ChaCha20(KEY, bytes(nonce_len), blocks - 1)
    buffer = bytearray(65)
    with pytest.raises(OverflowError):
        stream.update_into(buffer, buffer)
    assert buffer == bytes(65)
    assert len(stream.update(bytes(64))) == 64
    for position in [-1, 64 * blocks + 1, 2**128]:
        with pytest.raises(OverflowError):
            stream.seek(position)
    assert stream.tell() == 64 * blocks
    for counter in [-1, blocks]:
        with pytest.raises(OverflowError):
            chasse.ChaCha20(KEY, bytes(nonce_len), counter)


def test_the_last_block_is_usable() -> None:
    stream = chasse.ChaCha20(bytes(32), bytes(12), 2**32 - 1)
    assert len(stream.update(bytes(1))) == 1
    assert stream.tell() == 2**38 - 63
    stream.seek(2**38 - 64)
    assert stream.update(bytes(8)).hex() == "ace4cd09e294d191"


def test_mistakes_are_named() -> None:
    with pytest.raises(ValueError, match="counter is a separate argument"):
        chasse.ChaCha20(KEY, bytes(16))
    with pytest.raises(ValueError, match="key must be 32 bytes"):
        chasse.ChaCha20(bytes(16), bytes(12))
    stream = chasse.ChaCha20(KEY, bytes(12))
    with pytest.raises(ValueError, match="at least 4 bytes"):
        stream.update_into(b"text", bytearray(3))
    with pytest.raises(TypeError, match="not writable"):
        stream.update_into(b"text", bytes(4))
    assert stream.tell() == 0
