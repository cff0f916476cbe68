"""Installing, checking and rolling back, on copies of the configuration."""

import os
import re
from pathlib import Path

import pytest
from host import AEAD, COMMAND, Host
from process import run, start
from servers import TLS12_SUITE, TLS13_SUITE, s_server

INIT = "openssl_conf = init\nconfig_diagnostics = 1\n[init]\n"
TLS_POLICY = f"""\
ssl_conf = ssl
[ssl]
system_default = policy
[policy]
MinProtocol = TLSv1.3
Ciphersuites = {TLS13_SUITE}
"""
PROVIDERS = """\
providers = providers
[providers]
default = on
legacy = on
[on]
activate = 1
"""
PROPERTIES = "alg_section = algorithms\n[algorithms]\ndefault_properties = "
CONFIGS = {
    "empty": "",
    "providers": INIT + PROVIDERS,
    "properties": INIT + PROPERTIES + "?fips=yes\n",
    "windows": "\ufeff" + (INIT + TLS_POLICY).replace("\n", "\r\n"),
}


def files(host: Host) -> dict[Path, bytes]:
    return {
        path: path.read_bytes() for path in host.folder.rglob("*") if path.is_file()
    }


def connects(host: Host, identity: Path, *offer: str) -> bool:
    """Whether a server under the host's configuration accepts a stock client."""
    program = host.openssl.program
    with (
        s_server(host.openssl, "-cert", identity, env=host.env) as (server, port),
        start(
            program, "s_client", "-brief", *offer, "-connect", f"127.0.0.1:{port}"
        ) as client,
    ):
        accepted = client.expect("CONNECTION ESTABLISHED|alert")[0] != "alert"
        client.finish(0 if accepted else 1)
        server.finish()
    return accepted


def assert_policy_holds(host: Host, identity: Path) -> None:
    assert connects(host, identity, "-ciphersuites", TLS13_SUITE)
    assert not connects(host, identity, "-ciphersuites", "TLS_AES_128_GCM_SHA256")
    assert not connects(host, identity, "-tls1_2", "-cipher", TLS12_SUITE)


@pytest.mark.parametrize("name", ["shipped", *CONFIGS])
def test_install_check_and_roll_back(host: Host, name: str) -> None:
    if name in CONFIGS:
        host.config.write_bytes(CONFIGS[name].encode())
    before = files(host)
    assert "run chasse-openssl install" in host.check(status=1)

    host.install()
    assert len(re.findall("chasse .*, back end", host.check())) == 3
    once = files(host)
    host.install()
    assert files(host) == once

    host.command("uninstall")
    assert files(host) == before
    assert "not in use" in host.check(status=1)
    assert "nothing changed" in host.command("uninstall")


def test_without_a_policy_the_server_accepts_more(host: Host, ecdsa: Path) -> None:
    host.install()
    assert connects(host, ecdsa, "-ciphersuites", "TLS_AES_128_GCM_SHA256")
    assert connects(host, ecdsa, "-tls1_2", "-cipher", TLS12_SUITE)


@pytest.mark.parametrize("place", ["inline", "included"])
def test_the_tls_policy_survives(host: Host, place: str, ecdsa: Path) -> None:
    if place == "inline":
        host.append(f"[openssl_init]\n{TLS_POLICY}")
    else:
        (host.folder / "policy.cnf").write_text(INIT + TLS_POLICY)
        host.config.write_text(f".include {host.folder}/policy.cnf\n")
    assert_policy_holds(host, ecdsa)
    host.install_with_log()
    assert_policy_holds(host, ecdsa)
    assert host.usage()
    host.command("uninstall")
    assert_policy_holds(host, ecdsa)


@pytest.mark.parametrize(
    ("damage", "diagnosis"),
    [("deleted", "cannot read"), ("emptied", "did not load"), ("backend", "'z80'")],
)
def test_a_provider_that_cannot_load_costs_neither_tls_nor_the_policy(
    host: Host, damage: str, diagnosis: str, ecdsa: Path
) -> None:
    host.append(f"[openssl_init]\n{TLS_POLICY}")
    host.install_with_log()
    if damage == "deleted":
        (host.modules / "chasse.so").unlink()
    elif damage == "emptied":
        (host.modules / "chasse.so").write_bytes(b"")
    else:
        host.append("backend = z80\n")
    assert diagnosis in host.check(status=1)
    assert_policy_holds(host, ecdsa)
    assert host.usage() == {}
    host.command("uninstall")


def test_other_providers_stay_active(host: Host) -> None:
    host.config.write_text(CONFIGS["providers"])
    host.install()
    listing = run(host.openssl.program, "list", "-providers", env=host.env)
    assert re.findall(r"(?m)^  (\w+)$", listing) == ["chasse", "default", "legacy"]


def test_the_operators_properties_stay_in_force(host: Host) -> None:
    host.config.write_text(
        INIT + "alg_section = algorithms\n" + PROVIDERS + "[algorithms]\n"
        "default_properties = ?fips=yes\n"
    )
    host.install()
    digest = [host.openssl.program, "dgst", "-sha256", host.config]
    run(*digest, env=host.env)
    host.config.write_text(host.config.read_text().replace("?fips=yes", "fips=yes"))
    run(*digest, env=host.env, status=1)
    assert f"{AEAD}  unavailable" in host.check(status=1)


def test_check_notices_a_missing_preference(host: Host) -> None:
    host.install()
    host.drop_preference()
    assert "does not prefer it" in host.check(status=1)


def test_the_backend_setting_overrides_detection(host: Host, ecdsa: Path) -> None:
    host.install_with_log()
    assert "back end portable" not in host.check()
    host.log.write_text("")
    host.append("backend = portable\n")
    assert connects(host, ecdsa, "-ciphersuites", TLS13_SUITE)
    assert {line.split()[2] for line in host.log.read_text().splitlines()} == {
        "portable"
    }


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ((INIT + PROPERTIES + "fips=yes\n").encode(), "requires FIPS"),
        ((INIT + PROPERTIES + "?provider=default\n").encode(), "chooses a provider"),
        ((INIT + PROVIDERS.replace("default = on\n", "")).encode(), "keeps out"),
        (b"[unclosed\n", "cannot parse"),
        (INIT.encode("utf-16"), "save it as UTF-8"),
    ],
    ids=["fips", "other-preference", "no-default", "malformed", "utf-16"],
)
def test_a_refused_configuration_is_untouched(
    host: Host, config: bytes, reason: str
) -> None:
    host.config.write_bytes(config)
    before = files(host)
    assert reason in host.install(status=1)
    assert files(host) == before


def test_a_failed_upgrade_keeps_the_working_provider(host: Host) -> None:
    host.install()
    before = files(host)
    assert "the trial failed" in host.install("--module", host.config, status=1)
    assert "no provider at" in host.install("--module", host.folder / "no", status=1)
    assert files(host) == before


def test_links_modes_and_later_edits_are_kept(host: Host) -> None:
    real = host.config.rename(host.folder / "real.cnf")
    real.chmod(0o640)
    host.config.symlink_to(real)
    before = real.read_text()
    host.install()
    host.append("[later]\nedit = 1\n")
    host.command("uninstall")
    assert host.config.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert real.read_text() == before + "[later]\nedit = 1\n"


def test_a_last_line_without_an_end(host: Host) -> None:
    host.config.write_text("name = value")
    host.install()
    host.check()
    host.command("uninstall")
    assert host.config.read_text() == "name = value\n"


def test_a_path_stays_a_path(host: Host) -> None:
    host.modules = host.folder / "a $b \"c\" 'd' #e \\f é"
    host.modules.mkdir()
    host.install()
    host.check()
    host.command("uninstall")
    assert os.listdir(host.modules) == []
    host.config = host.folder / "\x1b[2J"
    assert "\x1b" not in host.check(status=1)


def test_wrong_usage() -> None:
    for arguments in [[], ["instal"], ["check", "--module", "x"]]:
        assert "--help" in run(COMMAND, *arguments, status=2)
