"""age files: the arguments' forms, and output that is whole or absent."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from chasse._chasse import decrypt_age, encrypt_age

if TYPE_CHECKING:
    from _typeshed import StrPath, SupportsRead, SupportsWrite
    from typing_extensions import Buffer

Key: TypeAlias = str | bytes | os.PathLike[str]
Keys: TypeAlias = Key | Iterable[Key]
Passphrase: TypeAlias = str | bytes | None

# Over chasse-age's limit on a file of keys, so that it refuses a longer one.
_KEY_FILE_READ_LEN = 16 << 20


def encrypt_file(
    source: StrPath,
    destination: StrPath,
    recipients: Keys = (),
    *,
    passphrase: Passphrase = None,
    armor: bool = False,
    overwrite: bool = False,
) -> None:
    """Encrypt a file in age's format, on all cores, to recipients or a passphrase.

    A recipient is a key's text, such as "age1...", or the Path of a file of them.
    The destination appears whole or not at all.
    """
    keys = _to_encrypt(recipients, passphrase)
    with _opened(source, destination, overwrite) as handles:
        encrypt_age(*handles, *keys, armor)


def decrypt_file(
    source: StrPath,
    destination: StrPath,
    identities: Keys = (),
    *,
    passphrase: Passphrase = None,
    overwrite: bool = False,
) -> None:
    """Decrypt an age file, on all cores, or raise DecryptionError.

    An identity is a secret key's text, or the Path of a key file. The passphrase
    unlocks the identities or, if there are none, the file itself. The destination
    appears whole or not at all.
    """
    keys = _read_keys("identities", identities, passphrase)
    with _opened(source, destination, overwrite) as handles:
        decrypt_age(*handles, *keys)


def encrypt_bytes(
    data: Buffer,
    recipients: Keys = (),
    *,
    passphrase: Passphrase = None,
    armor: bool = False,
) -> bytes:
    """Like encrypt_file, in memory."""
    output = io.BytesIO()
    with memoryview(data) as view:
        encrypt_age(view, output.write, *_to_encrypt(recipients, passphrase), armor)
    return output.getvalue()


def decrypt_bytes(
    data: Buffer, identities: Keys = (), *, passphrase: Passphrase = None
) -> bytes:
    """Like decrypt_file, in memory."""
    output = io.BytesIO()
    with memoryview(data) as view:
        decrypt_age(
            view, output.write, *_read_keys("identities", identities, passphrase)
        )
    return output.getvalue()


def encrypt_io(
    source: SupportsRead[bytes],
    destination: SupportsWrite[bytes],
    recipients: Keys = (),
    *,
    passphrase: Passphrase = None,
    armor: bool = False,
) -> None:
    """Like encrypt_file, between binary file objects, which are not flushed or closed."""
    keys = _to_encrypt(recipients, passphrase)
    encrypt_age(source.read, _writer(destination), *keys, armor)


def decrypt_io(
    source: SupportsRead[bytes],
    destination: SupportsWrite[bytes],
    identities: Keys = (),
    *,
    passphrase: Passphrase = None,
) -> None:
    """Like decrypt_file, between binary file objects, which are not flushed or closed.

    After an exception, the destination may hold an authentic but incomplete start.
    """
    decrypt_age(
        source.read,
        _writer(destination),
        *_read_keys("identities", identities, passphrase),
    )


_NativeKeys: TypeAlias = tuple[list[tuple[str, bytes]], bytes | None]


def _to_encrypt(recipients: Keys, passphrase: Passphrase) -> _NativeKeys:
    if passphrase is not None and not passphrase:
        raise ValueError("the passphrase is empty")
    return _read_keys("recipients", recipients, passphrase)


def _read_keys(argument: str, keys: Keys, passphrase: Passphrase) -> _NativeKeys:
    texts = []
    for index, key in enumerate(
        [keys] if isinstance(keys, str | bytes | os.PathLike) else keys
    ):
        if isinstance(key, os.PathLike):
            with open(key, "rb") as file:
                texts.append((repr(os.fspath(key)), file.read(_KEY_FILE_READ_LEN)))
        else:
            texts.append((f"{argument}[{index}]", _encoded(key)))
    if not texts and passphrase is None:
        raise ValueError(f"give {argument} or a passphrase")
    return texts, None if passphrase is None else _encoded(passphrase)


def _encoded(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else memoryview(text).tobytes()


def _writer(file: SupportsWrite[bytes]) -> Callable[[bytes], int]:
    def write(data: bytes) -> int:
        count = file.write(data)
        # Only a raw file may take part of the data. What others return varies.
        if not isinstance(file, io.RawIOBase):
            return len(data)
        if not isinstance(count, int):
            raise BlockingIOError(errno.EAGAIN, "the destination is non-blocking")
        return count

    return write


@contextmanager
def _opened(
    source: StrPath, destination: StrPath, overwrite: bool
) -> Iterator[tuple[int, int]]:
    """Yield the handles of the source, and of a file that then becomes the destination."""
    if not overwrite and os.path.lexists(destination):
        raise FileExistsError(
            errno.EEXIST, "pass overwrite=True to replace", os.fspath(destination)
        )
    target = Path(os.path.realpath(destination))
    with open(os.fspath(source), "rb", buffering=0) as reader:
        old = target.stat() if target.exists() else None
        if old and os.path.samestat(old, os.fstat(reader.fileno())):
            raise ValueError("the source and the destination are the same file")
        if old and not stat.S_ISREG(old.st_mode):
            raise ValueError(f"{os.fspath(destination)!r} is not a regular file")
        descriptor, staged = tempfile.mkstemp(".partial", ".chasse-", target.parent)
        try:
            with open(descriptor, "wb", buffering=0):
                yield _handle(reader.fileno()), _handle(descriptor)
                if old:
                    if sys.platform != "win32":
                        os.fchown(descriptor, old.st_uid, old.st_gid)
                        os.fchmod(descriptor, old.st_mode & 0o777)
                    # Or a crash could leave neither the old contents nor the new.
                    os.fsync(descriptor)
            if not overwrite:
                # The name may have been taken meanwhile.
                target.touch(0o600, exist_ok=False)
            os.replace(staged, target)
        except BaseException:
            with suppress(FileNotFoundError):
                os.unlink(staged)
            raise


if sys.platform == "win32":
    from msvcrt import get_osfhandle as _handle
else:
    _handle = int
