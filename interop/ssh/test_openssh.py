"""What patches/openssh/build makes of Debian's source, against Debian's own programs."""

import shutil
import subprocess
from pathlib import Path

import pytest
from server import CACHE, CHACHA, CLIENTS, REBUILT, ROOT, Site, ssh

MIXED = pytest.mark.parametrize(
    ("client", "server"), [("chasse", "stock"), ("stock", "chasse")]
)


@pytest.mark.parametrize("program", ["ssh", "sshd"])
def test_the_cipher_is_ours_and_is_linked_statically(program: str) -> None:
    symbols = subprocess.check_output(["nm", REBUILT / program], text=True)
    assert " T chasse_ssh_seal" in symbols and " T chasse_ssh_open" in symbols
    assert "poly1305_auth" not in symbols
    assert b"libchasse" not in subprocess.check_output(["ldd", REBUILT / program])


def test_ssh_looks_for_the_systems_askpass() -> None:
    program = (REBUILT / "ssh").read_bytes()
    assert b"/usr/bin/ssh-askpass\0" in program
    assert bytes(REBUILT / "ssh-askpass") not in program


@MIXED
def test_scp_both_ways(site: Site, text: Path, client: str, server: str) -> None:
    scp = [CLIENTS[client] / "scp", "-F", "config"]
    for paths in [("text", "test:sent"), ("test:sent", "fetched")]:
        outcome = site.connect([*scp, *paths], site.sshd(server))
        assert outcome.status == 0, outcome
    assert (site.folder / "fetched").read_bytes() == text.read_bytes()


@MIXED
def test_rekeying(site: Site, text: Path, client: str, server: str) -> None:
    # The default key exchange would take most of the time.
    often = "-oRekeyLimit=256K", "-oKexAlgorithms=curve25519-sha256"
    command = ssh(client, "-v", *often, "test", "cat")
    outcome = site.connect(command, site.sshd(server), source=text)
    assert (site.folder / "received").read_bytes() == text.read_bytes(), outcome
    assert outcome.client_log.count(f"client->server cipher: {CHACHA}") > 5


def test_our_server_refuses_a_damaged_packet(site: Site, text: Path) -> None:
    command, server = ssh("stock", "test", "cat >sent"), site.sshd("chasse")
    outcome = site.connect(command, server, source=text, damage=(100_000, None))
    assert outcome.status == 255
    assert "message authentication code incorrect" in outcome.server_log
    sent = (site.folder / "sent").read_bytes()
    assert len(sent) < 100_000 and text.read_bytes().startswith(sent)


def test_our_client_refuses_a_damaged_packet(site: Site, text: Path) -> None:
    command, server = ssh("chasse", "test", "cat text"), site.sshd("stock")
    outcome = site.connect(command, server, damage=(None, 100_000))
    assert outcome.status == 255
    assert "message authentication code incorrect" in outcome.client_log
    received = (site.folder / "received").read_bytes()
    assert len(received) < 100_000 and text.read_bytes().startswith(received)


def test_the_cipher_runs_in_the_sandbox(site: Site) -> None:
    server = site.sshd("chasse", "-oLogLevel=DEBUG3")
    outcome = site.connect(ssh("stock", "test", "true"), server)
    assert outcome.status == 0, outcome
    sandboxed = outcome.server_log.partition("attaching seccomp filter program")[2]
    assert "userauth-request for user tester" in sandboxed


@pytest.mark.parametrize(
    ("writer", "reader"), [("chasse", "stock"), ("stock", "chasse")]
)
def test_a_key_file_under_this_cipher(site: Site, writer: str, reader: str) -> None:
    protect = ["-p", "-Z", CHACHA, "-a", "1", "-N", "right", "-f", site.key]
    subprocess.run([CLIENTS[writer] / "ssh-keygen", *protect], check=True)
    read = [CLIENTS[reader] / "ssh-keygen", "-y", "-f", site.key, "-P"]
    public = subprocess.check_output([*read, "right"])
    assert public == site.key.with_suffix(".pub").read_bytes()
    wrong = subprocess.run([*read, "wrong"], capture_output=True, check=False)
    assert b"incorrect passphrase" in wrong.stderr


@pytest.mark.parametrize(
    "script",
    [
        'scp -F config -S "$0" text test:sent',
        'rsync -e "$0 -F config" text test:sent',
    ],
)
def test_other_programs_run_our_client(site: Site, text: Path, script: str) -> None:
    outcome = site.connect(["sh", "-c", script, REBUILT / "ssh"], site.sshd("stock"))
    assert outcome.status == 0, outcome
    assert (site.folder / "sent").read_bytes() == text.read_bytes()


def test_git_runs_our_client(site: Site) -> None:
    create = ssh("stock", "test", "git init --bare repository")
    assert site.connect(create, site.sshd("stock")).status == 0
    env = {"GIT_SSH_COMMAND": f"{REBUILT}/ssh -F config"}
    clone = ["git", "clone", "test:repository", "clone"]
    outcome = site.connect(clone, site.sshd("stock"), env=env)
    assert outcome.status == 0 and (site.folder / "clone/.git").is_dir(), outcome


@pytest.mark.parametrize("name", ["try-ciphers", "integrity"])
def test_openssh_passes_its_own_tests(site: Site, name: str) -> None:
    """They join their two ends with pipes, and make their own keys."""
    tree, programs = REBUILT.parent / "tree", site.folder / "bin"
    subprocess.run(["make", "--silent", "regress/modpipe"], cwd=tree, check=True)
    shutil.copytree(REBUILT, programs)
    regress = shutil.copytree(tree / "regress", site.folder / "regress")
    regress.chmod(0o777)
    command = site.as_user(
        f"TEST_SSH_SSHD={programs}/sshd",
        "TEST_SHELL=/bin/sh",
        # Its other choice is to refuse any folder under /tmp.
        "TEST_SSH_UNSAFE_PERMISSIONS=1",
        *("sh", regress / "test-exec.sh", regress, regress / f"{name}.sh"),
    )
    env = {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(site.folder)}
    output = subprocess.check_output(command, cwd=regress, env=env, text=True)
    assert CHACHA in output and output.splitlines()[-1].startswith("ok "), output


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("chachapoly_free(", "chachapoly_release(", "declares other functions"),
        ("u_int seqnr", "u_int64_t seqnr", "against this OpenSSH's interface failed"),
    ],
)
def test_another_interface_is_refused(
    tmp_path: Path, old: str, new: str, complaint: str
) -> None:
    source = shutil.copytree(CACHE / "openssh/source", tmp_path / "source")
    header = source / "cipher-chachapoly.h"
    header.write_text(header.read_text().replace(old, new))
    # This spares running autoreconf again.
    shutil.copy(REBUILT.parent / "tree/configure", source)
    build = [ROOT / "patches/openssh/build", source]
    result = subprocess.run(build, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 1 and complaint in result.stderr.decode()
    assert not (tmp_path / "openssh-chasse/bin").exists()
