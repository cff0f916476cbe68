"""The exceptions: pyca/cryptography's own, where that is installed.

With one class for both libraries, a handler catches the failures of either,
whichever of the two it imported the name from.
"""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

__all__ = [
    "AlreadyFinalized",
    "DecryptionError",
    "InvalidSignature",
    "InvalidTag",
    "WrongKey",
]


class InvalidTag(Exception):
    """The message is not authentic under this key, nonce and associated data."""


class InvalidSignature(Exception):
    """The Poly1305 tag is not the message's."""


class AlreadyFinalized(Exception):
    """The Poly1305 object has given or checked its tag, or the stream has ended."""


class DecryptionError(Exception):
    """The input is damaged, cut short or not an age file, or the key is wrong."""


class WrongKey(DecryptionError):
    """None of the identities, or the passphrase, opens the file."""


if not TYPE_CHECKING:
    with suppress(ImportError):
        from cryptography.exceptions import (
            AlreadyFinalized,
            InvalidSignature,
            InvalidTag,
        )

# The classes that the extension raises. They are kept with the interpreter, because
# the extension outlives this module, and so do handlers that name the classes of an
# earlier import. Each is a subclass of every class that has been offered by its name.
_raised = vars(sys).setdefault("_chasse_exceptions", {})
for _name in __all__:
    _offered = globals()[_name]
    _earlier = _raised.setdefault(_name, _offered)
    if not issubclass(_earlier, _offered):
        _raised[_name] = type(_name, (_earlier, _offered), {})
