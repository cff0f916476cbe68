"""The process that `run` leaves, and where it keeps the private configuration."""

import os
import shutil
import signal
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from host import BUILD, COMMAND, DEBIAN, Host, OpenSSL, public_folder
from policy import INIT, TLS_POLICY
from process import Argument, run, start
from servers import TLS13_SUITE

NOBODY = 65534
AS_NOBODY: list[Argument] = [
    "setpriv",
    "--reuid",
    NOBODY,
    "--regid",
    NOBODY,
    "--clear-groups",
]
REPORT = "openssl list -providers; openssl ciphers -s -tls1_3"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")


@pytest.fixture
def openssl() -> OpenSSL:
    return DEBIAN


def assert_provider_and_policy(host: Host, *wrapper: Argument) -> None:
    host.config.write_text(INIT + TLS_POLICY)
    report = run(*wrapper, "sh", "-c", REPORT, env=host.stock_env)
    assert "name: chasse" in report
    assert report.endswith(f"\n{TLS13_SUITE}\n")


def test_the_process_is_the_commands_own(host: Host) -> None:
    script = 'echo "$$ $1 $2"; read line; exit "$line"'
    command = host.words("run", "sh", "-c", script, "sh", "--help", "--")
    with start(*command, env=host.stock_env) as process:
        process.send("42\n")
        assert process.finish(42) == f"{process.pid} --help --\n"
    with start(*command, env=host.stock_env) as process:
        process.expect("--help")
        os.kill(process.pid, signal.SIGUSR1)
        process.finish(-signal.SIGUSR1)


@pytest.mark.parametrize(
    "parent",
    [
        ["env", "--default-signal"],
        ["env", "--ignore-signal=PIPE,CHLD,HUP", "--block-signal=USR1"],
        ["sh", "-c", 'exec "$@" <&- 7</dev/null', "sh"],
    ],
    ids=["default", "ignoring", "descriptors"],
)
def test_the_command_inherits_what_it_would_have(host: Host, parent: list[str]) -> None:
    for command in [
        ["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Umask)", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["env", "--unset=OPENSSL_CONF"],
    ]:
        wrapped = run(*parent, COMMAND, "run", *command, env=host.stock_env)
        assert sorted(wrapped.split()) == sorted(
            run(*parent, *command, env=host.stock_env).split()
        )


def test_a_command_that_cannot_be_executed(host: Host) -> None:
    assert "'no-such-command'" in host.command("run", "no-such-command", status=127)
    assert "Permission denied" in host.command("run", host.config, status=126)


def test_a_child_whose_descriptors_are_closed(host: Host) -> None:
    script = "import subprocess, sys; subprocess.run(sys.argv[1:], cwd='/')"
    assert_provider_and_policy(host, *host.words("run", sys.executable, "-c", script))


def test_run_under_run(host: Host) -> None:
    assert_provider_and_policy(host, *host.words("run", *host.words("run", "--")))


@needs_root
def test_a_child_under_another_user(installed: Host) -> None:
    secretive = ["sh", "-c", 'umask 077; exec "$@"', "sh"]
    wrapper = installed.words("run", *AS_NOBODY)
    assert_provider_and_policy(installed, *secretive, *wrapper)


@needs_root
def test_it_needs_neither_root_nor_an_install(host: Host) -> None:
    command = shutil.copy(COMMAND, host.folder)
    shutil.copy(BUILD / "libchasse_openssl.so", host.folder)
    assert_provider_and_policy(host, *AS_NOBODY, command, "run", "--")


def test_runs_share_one_lasting_file(host: Host) -> None:
    [path] = {Path(host.env_under_run()["OPENSSL_CONF"]) for _ in range(3)}
    assert path.parent.parent == Path("/run" if os.geteuid() == 0 else "/tmp")
    assert path.stat().st_mode & 0o7777 == 0o1444


@needs_root
@pytest.mark.parametrize(
    ("file", "folder", "readers"),
    [
        ((0o644, 0, 0), (0o711, 0, 0), "user member stranger"),
        ((0o600, 0, 0), (0o755, 0, 0), ""),
        ((0o644, 0, 0), (0o700, 0, 0), ""),
        ((0o640, 0, NOBODY), (0o755, 0, 0), "member"),
        ((0o644, 0, 0), (0o750, 0, NOBODY), "member"),
        ((0o640, 0, NOBODY), (0o700, 0, 0), ""),
        ((0o600, NOBODY, 0), (0o750, NOBODY, NOBODY), "user"),
        ((0o604, 0, NOBODY), (0o755, 0, 0), "user stranger"),
    ],
)
def test_the_copy_has_the_readers_of_the_original(
    host: Host, file: tuple[int, int, int], folder: tuple[int, int, int], readers: str
) -> None:
    host.config.write_text("\ufeffpin = 271828\n")
    # The copy that this leaves for everyone must not be shared with the next run.
    host.env_under_run()
    for path, (mode, user, group) in [(host.config, file), (host.folder, folder)]:
        os.chown(path, user, group)
        path.chmod(mode)
    copy = host.env_under_run()["OPENSSL_CONF"]
    ids = {"user": (NOBODY, 1), "member": (1, NOBODY), "stranger": (1, 1)}
    for name, (user, group) in ids.items():
        for each in [str(host.config), copy]:
            run(
                *("setpriv", "--reuid", user, "--regid", group, "--clear-groups"),
                *("grep", "271828", each),
                status=0 if name in readers else 2,
            )


@needs_root
@pytest.mark.parametrize("reason", ["groups", "access list"])
def test_readers_that_a_copy_cannot_have(host: Host, reason: str) -> None:
    host.config.write_text(INIT + TLS_POLICY)
    host.config.chmod(0o640)
    if reason == "groups":
        os.chown(host.folder, 0, NOBODY)
        host.folder.chmod(0o750)
    else:
        # Tags, permissions and ids: the owner, one more user, the group, the mask, others.
        entries = [1, 6, -1, 2, 4, NOBODY, 4, 0, -1, 16, 4, -1, 32, 0, -1]
        access_list = struct.pack("<I" + 5 * "HHi", 2, *entries)
        os.setxattr(host.config, "system.posix_acl_access", access_list)
    assert "with an .include" in host.command("run", "true", status=1)
    with public_folder() as folder:
        (folder / "outer.cnf").write_text(f".include {host.config}\n")
        report = host.command(
            "run", "--config", folder / "outer.cnf", "sh", "-c", REPORT
        )
    assert report.endswith(f"\n{TLS13_SUITE}\n")


@pytest.fixture
def folders() -> Iterator[tuple[int, list[Path]]]:
    """A made-up user, and the usual folders for that user's private configurations."""
    user = 2_000_000_000 + os.getpid()
    folders = [Path(place, f"chasse-openssl-{user}") for place in ["/tmp", "/dev/shm"]]
    yield user, folders
    run("rm", "-rf", *folders)


@needs_root
@pytest.mark.parametrize("mode", [0o1777, 0o700, 0o777])
def test_tmpdir_comes_last_and_unfit_folders_are_passed_over(
    installed: Host, folders: tuple[int, list[Path]], mode: int
) -> None:
    user, (in_tmp, in_memory) = folders
    place = installed.folder / "place"
    place.mkdir()
    os.chown(place, user, user)
    place.chmod(mode)
    command = shutil.copy(COMMAND, installed.folder)

    def kept(status: int = 0) -> str:
        return run(
            *("setpriv", "--reuid", user, "--regid", user, "--clear-groups"),
            *(command, "run", "printenv", "OPENSSL_CONF"),
            env=installed.stock_env | {"TMPDIR": str(place)},
            status=status,
        )

    assert Path(kept()).parent == in_tmp
    os.chown(in_tmp, NOBODY, NOBODY)
    assert Path(kept()).parent == in_memory
    shutil.rmtree(in_memory)
    in_memory.symlink_to(place)
    if mode == 0o1777:
        assert Path(kept()).is_relative_to(place)
    else:
        assert "nowhere to keep" in kept(status=1)
