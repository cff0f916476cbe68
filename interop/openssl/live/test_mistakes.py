"""What operators do after, and during, an install."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from host import COMMAND, Host
from process import PATIENCE, run, wait_until
from test_install import (
    INIT,
    PROPERTIES,
    PROVIDERS,
    TLS_POLICY,
    assert_policy_holds,
    files,
)

QUERY = "default_properties = ?fips=yes\n"
WITH_PROPERTIES = f"{INIT}{PROPERTIES}?fips=yes\n[init]\n{TLS_POLICY}"


def encrypt(host: Host, *wrapper: str) -> None:
    command = ["enc", "-chacha20", "-K", "0" * 64, "-iv", "0" * 32, "-in", host.config]
    run(*wrapper, host.openssl.program, *command, env=host.env)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("?fips=yes", "?provider=default"),
        ("?fips=yes", "provider=default"),
        ("?fips=yes", "?provider=chasse"),
        ("?fips=yes", "-provider"),
        ("?fips=yes", ""),
        (QUERY, ""),
        ("alg_section = algorithms\n", ""),
        (" algorithms\n[algorithms]", " renamed\n[renamed]"),
        ("[init]\nssl_conf", f"[init]\n{PROVIDERS}[init]\nssl_conf"),
        ("openssl_conf = init", ".pragma dollarid:true\nopenssl_conf = init"),
    ],
)
def test_no_edit_costs_the_policy(host: Host, ecdsa: Path, old: str, new: str) -> None:
    host.config.write_text(WITH_PROPERTIES)
    host.install()
    before = host.config.read_text()
    assert before.count(old) == 1
    host.config.write_text(before.replace(old, new))
    assert_policy_holds(host, ecdsa)


@pytest.mark.parametrize("providers", ["", PROVIDERS], ids=["implicit", "listed"])
@pytest.mark.parametrize("query", ["?fips=yes", ""])
def test_programs_get_the_provider_under_the_operators_properties(
    host: Host, providers: str, query: str
) -> None:
    host.config.write_text(f"{INIT}{providers}[init]\n{PROPERTIES}{query}\n")
    host.install_with_log()
    encrypt(host)
    assert host.usage("ChaCha20")


@pytest.mark.parametrize(
    ("config", "added"),
    [("", INIT + TLS_POLICY), (INIT, f"[init]\n{PROPERTIES}?fips=yes\n[default]\n")],
)
def test_check_notices_lines_above_ours(host: Host, config: str, added: str) -> None:
    host.config.write_text(config)
    host.install()
    host.config.write_text(added + host.config.read_text())
    assert "override a setting above" in host.check(status=1)
    host.install()
    host.check()


@pytest.mark.parametrize("upgrade", [False, True])
def test_a_file_from_the_first_release(host: Host, ecdsa: Path, upgrade: bool) -> None:
    host.install()
    sample = Path(__file__).with_name("installed-by-0.1.0.cnf").read_text()
    host.config.write_text(sample.replace("/usr/lib/ossl-modules", str(host.modules)))
    if upgrade:
        host.install()
    assert ("install again" in host.check()) != upgrade
    assert_policy_holds(host, ecdsa)
    host.command("uninstall")
    assert host.config.read_text() == re.sub(".*# added by.*\n", "", sample)
    assert os.listdir(host.modules) == []


@pytest.mark.parametrize(
    ("lines", "mistake"),
    [
        ("[chasse_provider]\nusage_log = {}/missing", "No such file"),
        ("[chasse_provider]\nusage_log = {}", "Is a directory"),
        ("[chasse_provider]\nusage_log = {}/pipe", "no reader"),
        ("[chasse_provider]\nusage_log = usage.log", "absolute path"),
        ("[chasse_provider]\nusagelog = {}/usage.log", "no setting 'usagelog'"),
        ("[chasse]\nbackend = portable", "no effect in [chasse]"),
        ("usage_log = {}/usage.log", "put them under [chasse_provider]"),
    ],
)
def test_a_wrong_setting_is_named_and_harmless(
    host: Host, lines: str, mistake: str
) -> None:
    os.mkfifo(host.folder / "pipe")
    host.install()
    host.append(lines.format(host.folder) + "\n")
    encrypt(host)
    assert mistake in host.check(status=1)
    assert mistake in host.install()


def test_a_log_past_the_size_limit_is_harmless(host: Host) -> None:
    host.install_with_log()
    os.truncate(host.log, 1 << 20)
    encrypt(host, "prlimit", f"--fsize={1 << 20}")
    assert host.log.stat().st_size == 1 << 20
    encrypt(host)
    assert host.log.stat().st_size > 1 << 20


@pytest.mark.parametrize("whole_group", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_an_interrupted_install_leaves_nothing(
    host: Host, number: int, whole_group: bool
) -> None:
    source, module = host.folder / "hang.c", host.folder / "hang.so"
    source.write_text("int pause(); int OSSL_provider_init() { return pause(); }")
    run("cc", "-shared", "-fPIC", "-o", module, source)
    before = files(host)
    command = [COMMAND, "install", "--config", host.config, "--module", module]
    command += ["--modules-dir", host.modules, "--libcrypto", host.openssl.libcrypto]
    # A test run in the background inherits an ignored SIGINT.
    command = ["env", "--default-signal", *command]
    with subprocess.Popen(command, start_new_session=True) as install:
        wait_until(lambda: os.listdir(host.modules), "the staged module")
        (os.killpg if whole_group else os.kill)(install.pid, number)
        assert install.wait(PATIENCE) == -number
    assert files(host) == before


def test_install_says_what_else_changes(host: Host) -> None:
    assert re.search(r"(?s)only base or null.*OpenSSL 1\.1\.1", host.install())
