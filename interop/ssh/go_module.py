"""A Go module in a folder of its own, as a user of patches/go/apply has it."""

import os
import subprocess
from pathlib import Path

from server import ROOT

APPLY = ROOT / "patches/go/apply"
CRYPTO = "golang.org/x/crypto"
COPY = "chasse-x-crypto"
NEWEST, PREVIOUS = "v0.62.0", "v0.60.0"
HOOKED = [
    "./chacha20",
    "./chacha20poly1305",
    "./internal/chasse",
    "./internal/poly1305",
]

PROGRAM = """package main

import "golang.org/x/crypto/chacha20poly1305"

func main() {
	aead, _ := chacha20poly1305.New(make([]byte, 32))
	for _, word := range aead.Seal(nil, make([]byte, 12), make([]byte, 5000), nil)[5000:] {
		print(word, " ")
	}
}
"""


class Module:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def using(cls, version: str, folder: Path) -> "Module":
        """A program that prints the tag of a long message."""
        folder.mkdir()
        (folder / "main.go").write_text(PROGRAM)
        module = cls(folder)
        module.run("go", "mod", "init", "example.com/program")
        module.run("go", "get", f"{CRYPTO}@{version}")
        module.run("go", "mod", "tidy")
        return module

    def run(self, *command: str | Path, status: int = 0, **env: str) -> str:
        """Returns both outputs of a command, which must end with `status`."""
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout[-5000:]
        return result.stdout

    def build_and_run(self, **env: str) -> tuple[str, bool]:
        """The program's output, and whether libchasse is in it."""
        self.run("go", "build", "-o", "../program", status=0, **env)
        return self.run("../program"), "chasse_seal" in self.run("nm", "../program")

    def refusal(self, *arguments: str) -> str:
        """What the script says as it fails, which must leave every file as it was."""
        before, output = self.files(), self.run(APPLY, *arguments, status=1)
        assert self.files() == before
        return output

    def files(self) -> dict[Path, bytes]:
        paths = self.folder.rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file()}
