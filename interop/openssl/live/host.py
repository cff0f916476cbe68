"""A copy of an OpenSSL installation's configuration, for the real command to install into."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from process import Argument, run

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
COMMAND = BUILD / "chasse-openssl"
CACHE = Path(os.environ["CHASSE_CACHE"])

AEAD = "ChaCha20-Poly1305"


@dataclass(frozen=True)
class OpenSSL:
    program: Path
    libcrypto: Path | str
    config: Path


DEBIAN = OpenSSL(
    Path("/usr/bin/openssl"), "libcrypto.so.3", Path("/etc/ssl/openssl.cnf")
)
NEWEST = OpenSSL(
    CACHE / "openssl/bin/openssl",
    CACHE / "openssl/lib/libcrypto.so",
    CACHE / "openssl/ssl/openssl.cnf",
)


@contextmanager
def public_folder() -> Iterator[Path]:
    """Servers that drop root's rights must still get in."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


class Host:
    def __init__(self, openssl: OpenSSL, folder: Path) -> None:
        self.openssl, self.folder = openssl, folder
        self.config = folder / "openssl.cnf"
        self.modules = folder / "modules"
        self.log = folder / "usage.log"
        self.env = {"OPENSSL_CONF": str(self.config)}
        self.preferred = False
        shutil.copyfile(openssl.config, self.config)
        self.modules.mkdir()
        self.log.touch()
        self.log.chmod(0o666)

    def command(self, *arguments: Argument, status: int = 0) -> str:
        library = ["--libcrypto", self.openssl.libcrypto]
        return run(
            COMMAND, *arguments, "--config", self.config, *library, status=status
        )

    def install(self, *options: Argument, status: int = 0) -> str:
        return self.command(
            "install", "--modules-dir", self.modules, *options, status=status
        )

    def check(self, status: int = 0) -> str:
        return self.command("check", "--no-speed", status=status)

    def append(self, text: str) -> None:
        with self.config.open("a") as config:
            config.write(text)

    def install_with_log(self) -> None:
        self.install()
        self.append(f"[chasse_provider]\nusage_log = {self.log}\n")
        self.preferred = True

    def drop_preference(self) -> None:
        lines = self.config.read_text().splitlines(keepends=True)
        self.config.write_text(
            "".join(line for line in lines if "?provider=chasse" not in line)
        )
        self.preferred = False

    def usage(self, algorithm: str = AEAD) -> dict[int, int]:
        """The bytes that the provider has processed, by process."""
        totals: dict[int, int] = {}
        for line in self.log.read_text().splitlines():
            pid, name, _, count = line.split()
            if name == algorithm:
                totals[int(pid)] = totals.get(int(pid), 0) + int(count)
        return totals

    def assert_work(self, pids: list[int], least: int, algorithm: str = AEAD) -> None:
        """Those processes alone used the provider, or none did if it isn't preferred."""
        usage = self.usage(algorithm)
        if self.preferred:
            assert set(usage) <= set(pids)
            assert sum(usage.values()) >= least
        else:
            assert usage == {}
