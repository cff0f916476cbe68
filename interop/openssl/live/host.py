"""A copy of an OpenSSL installation's configuration, and the real command over it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    """Servers that drop root's rights must still get in.

    The private configurations that `run` derives from files in it go with it.
    """
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        try:
            yield Path(name)
        finally:
            for place in ["/run", "/tmp"]:
                for kept in Path(place).glob("chasse-openssl-*/*.cnf"):
                    with suppress(FileNotFoundError, PermissionError):
                        if f"{name}/".encode() in kept.read_bytes():
                            kept.unlink()


class Host:
    def __init__(self, openssl: OpenSSL, folder: Path) -> None:
        self.openssl, self.folder = openssl, folder
        self.config = folder / "openssl.cnf"
        self.modules = folder / "modules"
        self.log = folder / "usage.log"
        shutil.copyfile(openssl.config, self.config)
        self.modules.mkdir()
        self.log.touch()
        self.log.chmod(0o666)

    @property
    def stock_env(self) -> dict[str, str]:
        """What every program on this host has."""
        return {
            "OPENSSL_CONF": str(self.config),
            "OPENSSL_MODULES": str(self.modules),
        }

    def words(self, action: str, *options: Argument) -> list[Argument]:
        return [COMMAND, action, "--libcrypto", self.openssl.libcrypto, *options]

    def command(self, action: str, *options: Argument, status: int = 0) -> str:
        return run(*self.words(action, *options), env=self.stock_env, status=status)

    def check(self, *options: Argument, status: int = 0) -> str:
        return self.command("check", "--no-speed", *options, status=status)

    def env_under_run(self, *options: Argument) -> dict[str, str]:
        """What `run` gives its command, and so every child that starts later."""
        path = self.command("run", *options, "--", "printenv", "OPENSSL_CONF")
        return {"OPENSSL_CONF": path.removesuffix("\n")}

    def logged_env(self) -> dict[str, str]:
        return self.env_under_run("--usage-log", self.log)

    def append(self, text: str) -> None:
        with self.config.open("a") as config:
            config.write(text)

    def files(self) -> dict[Path, bytes]:
        return {
            path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()
        }

    def usage(self, algorithm: str = AEAD) -> dict[int, int]:
        """The bytes that the provider has processed, by process."""
        totals: dict[int, int] = {}
        for line in self.log.read_text().splitlines():
            pid, name, _, count = line.split()
            if name == algorithm:
                totals[int(pid)] = totals.get(int(pid), 0) + int(count)
        return totals

    def assert_work(self, pids: list[int], least: int, algorithm: str = AEAD) -> None:
        """Those processes alone used the provider."""
        usage = self.usage(algorithm)
        assert set(usage) <= set(pids)
        assert sum(usage.values()) >= least
