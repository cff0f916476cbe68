"""libsodium's crypto_secretstream_xchacha20poly1305: many messages under one key.

A message that is changed, dropped, repeated or moved fails to open. One thread at a
time may use a Sender or a Receiver.
"""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from chasse._chasse import ReceiverBase, SenderBase

if TYPE_CHECKING:
    from typing_extensions import Buffer

__all__ = ["HEADER_LEN", "OVERHEAD", "Receiver", "Sender", "Tag"]

HEADER_LEN = 24
OVERHEAD = 17


class Tag(IntEnum):
    """What a message says about its place in the stream."""

    MESSAGE = 0
    PUSH = 1  # The last of a group; what that means is up to you.
    REKEY = 2  # Both ends replace the key after this message.
    FINAL = 3


class Sender(SenderBase):
    """Sender(key) begins a stream, under a 32-byte key and a random header."""

    def push(
        self,
        data: Buffer,
        associated_data: Buffer | None = None,
        tag: Tag = Tag.MESSAGE,
    ) -> bytes:
        """Return the next message, which is OVERHEAD bytes longer than data."""
        return self._push(data, associated_data, tag)


class Receiver(ReceiverBase):
    """Receiver(key, header) opens a stream's messages, in order."""

    def pull(
        self, data: Buffer, associated_data: Buffer | None = None
    ) -> tuple[bytes, Tag]:
        """Return the next plaintext and its tag, or raise InvalidTag and stay in place."""
        plaintext, tag = self._pull(data, associated_data)
        return plaintext, Tag(tag)
