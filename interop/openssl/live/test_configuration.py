"""What `run` makes of the operator's configuration, and of the settings."""

import os
import re
from pathlib import Path

import pytest
from host import Host
from policy import (
    INIT,
    PROPERTIES,
    PROVIDERS,
    TLS_POLICY,
    assert_policy_holds,
    connects,
)
from process import Argument, run
from servers import TLS12_SUITE, TLS13_SUITE

QUERY = "default_properties = ?fips=yes\n"
WITH_PROPERTIES = f"{INIT}{PROPERTIES}?fips=yes\n[init]\n{TLS_POLICY}"
POLICIES = {
    "plain": INIT + TLS_POLICY,
    "windows": "\ufeff" + (INIT + TLS_POLICY).replace("\n", "\r\n"),
    "no-last-line-end": INIT + TLS_POLICY.rstrip(),
    "last-backslash": INIT + TLS_POLICY.rstrip() + "\\",
    "spaced-section": INIT.replace("init", "my init") + TLS_POLICY,
    "providers": f"{INIT}{PROVIDERS}[init]\n{TLS_POLICY}",
    "properties": WITH_PROPERTIES,
    "both": f"{WITH_PROPERTIES}[init]\n{PROVIDERS}",
    "no-properties": WITH_PROPERTIES.replace("?fips=yes", ""),
    "absent-provider": WITH_PROPERTIES.replace("fips=yes", "provider=tpm2"),
}


def encrypt(host: Host, *wrapper: Argument) -> str:
    command: list[Argument] = ["enc", "-chacha20", "-K", "0" * 64, "-iv", "0" * 32]
    command += ["-in", __file__, "-out", os.devnull]
    return run(*wrapper, host.openssl.program, *command, env=host.stock_env)


def suites(host: Host, env: dict[str, str]) -> str:
    return run(host.openssl.program, "ciphers", "-s", "-tls1_3", env=env).strip()


def test_without_a_policy_the_server_accepts_more(host: Host, ecdsa: Path) -> None:
    env = host.env_under_run()
    assert connects(host, env, ecdsa, "-ciphersuites", "TLS_AES_128_GCM_SHA256")
    assert connects(host, env, ecdsa, "-tls1_2", "-cipher", TLS12_SUITE)


@pytest.mark.parametrize("name", [*POLICIES, "shipped", "included"])
def test_programs_get_the_provider_and_the_policy(
    host: Host, name: str, ecdsa: Path
) -> None:
    if name == "shipped":
        host.append(f"[openssl_init]\n{TLS_POLICY}")
    elif name == "included":
        (host.folder / "policy.cnf").write_text(WITH_PROPERTIES)
        host.config.write_text(f".include {host.folder}/policy.cnf\n")
    else:
        host.config.write_bytes(POLICIES[name].encode())
    before = host.files()
    assert len(re.findall("chasse .*, back end", host.check())) == 3
    env = host.logged_env()
    assert host.files() == before
    assert_policy_holds(host, env, ecdsa)
    assert host.usage()


@pytest.mark.parametrize("name", ["", os.devnull])
def test_no_configuration_at_all(host: Host, name: str) -> None:
    listing = host.words("run", host.openssl.program, "list", "-providers")
    assert "name: chasse" in run(*listing, env=host.stock_env | {"OPENSSL_CONF": name})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("?fips=yes", "provider=default"),
        ("init", "renamed"),
        ("openssl_conf = init", "\ufeffopenssl_conf = init"),
        ("[ssl]", "[unclosed"),
    ],
)
def test_no_edit_costs_a_later_child_the_policy(host: Host, old: str, new: str) -> None:
    host.config.write_text(WITH_PROPERTIES)
    public = host.env_under_run()
    host.config.chmod(0o600)
    private = host.env_under_run()
    assert old in WITH_PROPERTIES
    host.config.write_text(WITH_PROPERTIES.replace(old, new))
    for env in [public, private]:
        assert suites(host, env) == TLS13_SUITE


@pytest.mark.parametrize(
    "old, new", [("init", "renamed"), ("?fips=yes", "?provider=default"), (QUERY, "")]
)
def test_an_included_file_may_be_edited_too(host: Host, old: str, new: str) -> None:
    included = host.folder / "policy.cnf"
    included.write_text(WITH_PROPERTIES)
    host.config.write_text(f".include {included}\n")
    env = host.env_under_run()
    included.write_text(WITH_PROPERTIES.replace(old, new))
    assert suites(host, env) == TLS13_SUITE


def test_a_policy_added_later_applies_at_the_next_run(host: Host, ecdsa: Path) -> None:
    host.config.write_text("")
    host.logged_env()
    host.config.write_text(INIT + TLS_POLICY)
    assert_policy_holds(host, host.logged_env(), ecdsa)
    assert host.usage()


@pytest.mark.parametrize("damage", ["deleted", "emptied"])
def test_a_provider_that_goes_later_costs_neither_tls_nor_the_policy(
    installed: Host, damage: str, ecdsa: Path
) -> None:
    installed.append(f"[openssl_init]\n{TLS_POLICY}")
    env, module = installed.logged_env(), installed.modules / "chasse.so"
    module.unlink()
    if damage == "emptied":
        module.touch()
    assert_policy_holds(installed, env, ecdsa)
    assert installed.usage() == {}


def test_other_providers_stay_active(host: Host) -> None:
    host.config.write_text(INIT + PROVIDERS)
    listing = run(host.openssl.program, "list", "-providers", env=host.env_under_run())
    assert re.findall(r"(?m)^  (\w+)$", listing) == ["chasse", "default", "legacy"]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ((INIT + PROPERTIES + "fips=yes\n").encode(), "requires FIPS"),
        ((INIT + PROPERTIES + "?provider=default\n").encode(), "another provider"),
        ((INIT + PROVIDERS.replace("default = on\n", "")).encode(), "keeps out"),
        (b"openssl_conf = missing\n", "cannot apply"),
        (b"[unclosed\n", "cannot parse"),
        (INIT.encode("utf-16"), "save it as UTF-8"),
        (b"[chasse_provider]\nbackend = z80\n", "'z80'"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_configuration_runs_nothing(
    host: Host, config: bytes | None, reason: str
) -> None:
    if config is None:
        host.config.unlink()
    else:
        host.config.write_bytes(config)
    before = host.files()
    assert reason in host.command("run", "touch", host.folder / "ran", status=1)
    assert reason in host.check(status=1)
    assert host.files() == before


def test_a_flag_overrides_a_setting(host: Host) -> None:
    def logged(*options: str) -> list[str]:
        host.log.write_text("")
        encrypt(host, *host.words("run", *options, "--"))
        return [line.split()[2] for line in host.log.read_text().splitlines()]

    host.append(f"[chasse_provider]\nusage_log = {host.log}\n")
    [fastest] = logged()
    assert fastest != "portable"
    host.append("backend = portable\n")
    assert logged() == ["portable"]
    assert logged("--backend", fastest) == [fastest]
    assert logged("--usage-log", str(host.folder / "other.log")) == []
    assert "portable" in (host.folder / "other.log").read_text()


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
    host.append(lines.format(host.folder) + "\n")
    assert mistake in encrypt(host, *host.words("run", "--"))
    assert mistake in host.check(status=1)


def test_a_log_past_the_size_limit_is_harmless(host: Host) -> None:
    os.truncate(host.log, 1 << 20)
    logged = host.words("run", "--usage-log", host.log, "--")
    encrypt(host, *logged, "prlimit", f"--fsize={1 << 20}")
    assert host.log.stat().st_size == 1 << 20
    encrypt(host, *logged)
    assert host.log.stat().st_size > 1 << 20
