"""The exceptions: pyca/cryptography's own, where that is installed.

With one class for both libraries, a handler catches the failures of either,
whichever of the two it imported the name from.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

__all__ = ["AlreadyFinalized", "InvalidSignature", "InvalidTag"]


class InvalidTag(Exception):
    """The message is not authentic under this key, nonce and associated data."""


class InvalidSignature(Exception):
    """The Poly1305 tag is not the message's."""


class AlreadyFinalized(Exception):
    """The Poly1305 object has already given or checked its tag."""


if not TYPE_CHECKING:
    with suppress(ImportError):
        from cryptography.exceptions import (
            AlreadyFinalized,
            InvalidSignature,
            InvalidTag,
        )
