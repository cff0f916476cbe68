"""Poly1305, against pyca/cryptography."""

import os

import pytest
from cryptography.exceptions import AlreadyFinalized, InvalidSignature
from cryptography.hazmat.primitives import poly1305 as pyca

import chasse

KEY = bytes(range(32))


def test_tags_agree_with_pyca() -> None:
    for length in [*range(200), 1024, 50_001]:
        key, message = os.urandom(32), os.urandom(length)
        tag = pyca.Poly1305.generate_tag(key, message)
        assert chasse.Poly1305.generate_tag(key, message) == tag
        chasse.Poly1305.verify_tag(key, message, tag)

        mac = chasse.Poly1305(key)
        mac.update(message[: length // 3])
        mac.update(memoryview(message)[length // 3 :])
        assert mac.finalize() == tag


def test_the_carries_that_random_input_never_reaches() -> None:
    tag = chasse.Poly1305.generate_tag
    assert tag(b"\x02" + bytes(31), b"\xff" * 16) == b"\x03" + bytes(15)
    assert tag(b"\xff" * 32, b"\xff" * 1024).hex() == "25d4926a53bb480da228ec61e0a31a38"


def test_wrong_and_truncated_tags_are_refused() -> None:
    tag = chasse.Poly1305.generate_tag(KEY, b"text")
    for wrong in [bytes(16), tag[:15], tag + b"\0", b""]:
        with pytest.raises(InvalidSignature):
            chasse.Poly1305.verify_tag(KEY, b"text", wrong)


def test_a_key_gives_one_tag() -> None:
    finalized, verified = chasse.Poly1305(KEY), chasse.Poly1305(KEY)
    tag = finalized.finalize()
    verified.verify(tag)
    for mac in (finalized, verified):
        with pytest.raises(AlreadyFinalized):
            mac.update(b"more")
        with pytest.raises(AlreadyFinalized):
            mac.finalize()
        with pytest.raises(AlreadyFinalized):
            mac.verify(tag)
