"""The programs under test, and a way to answer their prompts."""

import os
import pty
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

Argument = str | Path

CHASSE = Path(os.environ["CHASSE"]).resolve()
# The folder that holds age, rage and their key generators.
PEERS = Path(os.environ["PEERS"]).resolve()
PLUGINS = Path(__file__).resolve().parent / "plugins"
PASSPHRASE = "open sésame"

ENCRYPT: dict[str, list[Argument]] = {
    "chasse": [CHASSE, "encrypt"],
    "age": [PEERS / "age", "-e"],
    "rage": [PEERS / "rage", "-e"],
}
DECRYPT: dict[str, list[Argument]] = {
    "chasse": [CHASSE, "decrypt"],
    "age": [PEERS / "age", "-d"],
    "rage": [PEERS / "rage", "-d"],
}
KEYGEN: dict[str, list[Argument]] = {
    "chasse": [CHASSE, "keygen"],
    "age": [PEERS / "age-keygen"],
    "rage": [PEERS / "rage-keygen"],
}


class InFolder(unittest.TestCase):
    """A test with a folder of its own, which is also the programs' home."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {
            "HOME": str(self.folder),
            "PATH": os.pathsep.join(
                map(str, [CHASSE.parent, PLUGINS, PEERS, os.environ["PATH"]])
            ),
            # Makes rage ask on the terminal, not in a window.
            "PINENTRY_PROGRAM": "",
        }

    def attempt(
        self, *command: Argument, data: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs `command` without a terminal, as cron would."""
        return subprocess.run(
            command,
            input=data,
            capture_output=True,
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            check=False,
        )

    def output(self, *command: Argument, data: bytes = b"") -> bytes:
        outcome = self.attempt(*command, data=data)
        self.assertEqual(outcome.returncode, 0, f"{command}: {outcome.stderr.decode()}")
        return outcome.stdout

    def on_terminal(self, *command: Argument, prompts: int) -> None:
        """Runs `command`, and types the passphrase at each of its hidden prompts."""
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        child = self.enterContext(
            subprocess.Popen(
                ["setsid", "--ctty", "--wait", *command],
                stdin=slave,
                stdout=slave,
                stderr=slave,
                cwd=self.folder,
                env=self.environment,
            )
        )
        self.addCleanup(child.kill)
        os.set_blocking(master, False)
        screen = b""
        answered = 0
        deadline = time.monotonic() + 300
        while child.poll() is None:
            self.assertLess(time.monotonic(), deadline, screen)
            try:
                screen += os.read(master, 4096)
            except BlockingIOError:
                time.sleep(0.01)
            is_hidden = not termios.tcgetattr(slave)[3] & termios.ECHO
            if is_hidden and screen.endswith(b": "):
                os.write(master, f"{PASSPHRASE}\n".encode())
                screen += b"[typed]"
                answered += 1
        self.assertEqual((child.returncode, answered), (0, prompts), screen)
