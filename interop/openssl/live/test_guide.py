"""The commands and settings in docs/openssl.md, as they are written there."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from host import BUILD, DEBIAN, ROOT, Host, OpenSSL
from process import PATIENCE, run
from servers import TLS12_SUITE, TLS13_SUITE, nginx


@pytest.fixture
def openssl() -> OpenSSL:
    return DEBIAN


def blocks(language: str) -> list[str]:
    guide = (ROOT / "docs/openssl.md").read_text()
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", guide)


def shell(host: Host, commands: str) -> str:
    """Runs them without sudo, and with OpenSSL's variables pointing at the copies."""
    commands = commands.replace("sudo ", "").replace("target/release", str(BUILD))
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands],
        cwd=ROOT,
        env={**os.environ, **host.env, "OPENSSL_MODULES": str(host.modules)},
        stdout=subprocess.PIPE,
        text=True,
        timeout=10 * PATIENCE,
        check=True,
    ).stdout


def test_the_commands(host: Host) -> None:
    install, check, roll_back = blocks("sh")
    before = host.config.read_bytes()
    shell(host, install)
    assert (host.modules / "chasse.so").exists()

    report = shell(host, check)
    assert "The provider is in use" in report
    assert len(re.findall(r"(?m)^(seal|open) +\d+ .* \d+\.\d\dx +\d+$", report)) == 6

    shell(host, roll_back)
    assert host.config.read_bytes() == before
    assert os.listdir(host.modules) == []


def test_the_settings(host: Host) -> None:
    [settings] = blocks("ini")
    host.install()
    host.append(settings.replace("/var/log/chasse.log", str(host.log)))
    assert "back end portable" in host.check()
    assert host.usage()


@pytest.mark.parametrize(
    ("version", "option", "chacha", "aes"),
    [
        ("-tls1_3", "-ciphersuites", TLS13_SUITE, "TLS_AES_256_GCM_SHA384"),
        ("-tls1_2", "-cipher", TLS12_SUITE, "ECDHE-ECDSA-AES256-GCM-SHA384"),
    ],
)
def test_nginx_honours_a_preference_for_chacha(
    host: Host, ecdsa: Path, version: str, option: str, chacha: str, aes: str
) -> None:
    [settings] = blocks("nginx")
    host.install()

    def chosen(settings: str, *offer: str) -> str:
        with nginx(host.folder, ecdsa, settings, host.env) as (_, port):
            report = run(
                *(DEBIAN.program, "s_client", "-brief", "-connect"),
                *(f"127.0.0.1:{port}", version, option, ":".join(offer)),
            )
        return report.split("Ciphersuite: ")[1].split()[0]

    assert chosen(settings, chacha, aes) == chacha
    assert chosen(settings, aes, chacha) == aes
    assert chosen("ssl_prefer_server_ciphers on;", chacha, aes) == aes
