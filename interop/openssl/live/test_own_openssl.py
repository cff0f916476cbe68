"""Programs that bring their own OpenSSL keep its policy, though no option names it."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from host import COMMAND, NEWEST, public_folder
from policy import INIT, TLS_POLICY
from process import run
from servers import TLS13_SUITE

CIPHERS = ["ciphers", "-s", "-tls1_3"]
# Prints the first TLS 1.3 suite, through a library that it loads later, as Python does.
LATE_LOADER = """
#include <dlfcn.h>
#include <stdio.h>
#define CALL(name) ((void *(*)())dlsym(ssl, #name))
int main(void) {
    void *ssl = dlopen("libssl.so", RTLD_NOW);
    void *connection = CALL(SSL_new)(CALL(SSL_CTX_new)(CALL(TLS_method)()));
    return puts(CALL(SSL_get_cipher_list)(connection, 0)) < 0;
}
"""


@pytest.fixture(scope="module")
def prefix() -> Iterator[Path]:
    """The newest OpenSSL, moved as conda moves it, with a policy that the system lacks."""
    source = NEWEST.program.parents[1]
    with public_folder() as folder:
        for name in ["bin", "lib", "ssl"]:
            (folder / name).mkdir()
        shutil.copy(NEWEST.program, folder / "bin")
        for library in [
            *source.glob("lib/libssl.so*"),
            *source.glob("lib/libcrypto.so.*"),
        ]:
            shutil.copy(library, folder / "lib")
        [libcrypto] = folder.glob("lib/libcrypto.so.*")
        old = f"{source}/ssl\0".encode()
        new = f"{folder}/".encode().ljust(len(old) - len("ssl\0"), b"/") + b"ssl\0"
        assert len(new) == len(old), "TMPDIR is too long"
        libcrypto.write_bytes(libcrypto.read_bytes().replace(old, new))
        (folder / "ssl/openssl.cnf").write_text(INIT + TLS_POLICY)
        yield folder


def compile_c(output: Path, source: str, *options: str | Path) -> Path:
    file = output.with_name("source.c")
    file.write_text(source)
    run("cc", "-std=gnu17", "-o", output, file, *options)
    return output


def script(file: Path, interpreter: str | Path) -> Path:
    file.write_text(f"#!{interpreter}\n")
    file.chmod(0o755)
    return file


def test_by_its_path_a_link_or_its_name(prefix: Path, tmp_path: Path) -> None:
    program, link = prefix / "bin/openssl", tmp_path / "a => b"
    link.symlink_to(program)
    # execvp passes over a file that it may not execute.
    (tmp_path / "openssl").touch()
    env = {"PATH": f"{tmp_path}:{prefix}/bin"}
    for command in [str(program), str(link), "openssl"]:
        assert run(COMMAND, "run", command, *CIPHERS, env=env) == f"{TLS13_SUITE}\n"
    assert "name: chasse" in run(COMMAND, "run", program, "list", "-providers")


def test_a_scripts_interpreter(prefix: Path, tmp_path: Path) -> None:
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    inner = script(tmp_path / "inner", f" {prefix}/bin/openssl version")
    for line in [str(inner), "/usr/bin/env openssl", "/usr/bin/env -S A=b openssl -x"]:
        outer = script(tmp_path / "outer", line)
        report = run(COMMAND, "check", "--no-speed", "--", outer, env=env)
        assert "/ssl/openssl.cnf" in report and str(prefix) in report


@pytest.mark.parametrize("variable", ["UNUSED", "LD_LIBRARY_PATH"])
def test_a_library_loaded_later(prefix: Path, variable: str) -> None:
    program = compile_c(prefix / "bin/late", LATE_LOADER, "-Wl,-rpath,$ORIGIN/../lib")
    env = {variable: str(prefix / "lib")}
    assert run(COMMAND, "run", program, env=env) == f"{TLS13_SUITE}\n"


def test_openssl_1_1_is_refused(tmp_path: Path) -> None:
    old = compile_c(tmp_path / "libcrypto.so.1.1", "void old(void) {}", "-shared")
    program = compile_c(
        tmp_path / "program", "void old(void); int main() { old(); }", old
    )
    assert "can't use the provider" in run(COMMAND, "run", program, status=1)


def test_two_libraries_need_the_option(prefix: Path, tmp_path: Path) -> None:
    [own] = prefix.glob("lib/libcrypto.so.*")
    both = [
        "-Wl,--no-as-needed",
        str(own),
        "-l:libcrypto.so.3",
        f"-Wl,-rpath,{own.parent}",
    ]
    program = compile_c(tmp_path / "program", "int main() {}", *both)
    assert "--libcrypto" in run(COMMAND, "run", program, status=1)
    run(COMMAND, "run", "--libcrypto", own, program)


def test_a_static_program_is_run_once(tmp_path: Path) -> None:
    source = '#include <stdio.h>\nint main() { puts("ran"); }'
    program = compile_c(tmp_path / "program", source, "-static")
    assert run(COMMAND, "run", program) == "ran\n"
