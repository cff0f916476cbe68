"""Copies, imports, interpreters and a shortage of memory."""

import copy
import pickle
import subprocess
import sys

import pytest

import chasse

KEY = bytes(range(32))


def run(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).split()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_ciphers_survive_copying(duplicate):
    for cls, nonce in [
        (chasse.ChaCha20Poly1305, bytes(12)),
        (chasse.XChaCha20Poly1305, bytes(24)),
    ]:
        sealed = duplicate(cls(KEY)).encrypt(nonce, b"text")
        assert cls(KEY).decrypt(nonce, sealed) == b"text"
    ssh, quic = chasse.OpenSSHCipher(KEY * 2), chasse.QuicHeaderKey(KEY)
    assert duplicate(ssh).encrypt(1, KEY) == ssh.encrypt(1, KEY)
    assert duplicate(quic).mask(KEY[:16]) == quic.mask(KEY[:16])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_what_would_reuse_keystream_refuses_to_be_copied(duplicate):
    with pytest.raises(TypeError, match="same keystream"):
        duplicate(chasse.ChaCha20(KEY, bytes(12)))
    with pytest.raises(TypeError, match="two tags under one key"):
        duplicate(chasse.Poly1305(KEY))


CATCH = """
import sys

def catch(chasse):
    try:
        chasse.ChaCha20Poly1305(bytes(32)).decrypt(bytes(12), bytes(16))
    except chasse.InvalidTag:
        try:
            chasse.Poly1305.verify_tag(bytes(32), b"", b"")
        except chasse.InvalidSignature:
            print("caught", flush=True)
"""
WITHOUT_PYCA = "sys.modules['cryptography'] = None\n"


@pytest.mark.parametrize("prelude", ["", WITHOUT_PYCA], ids=["pyca", "no pyca"])
def test_handlers_from_every_import_catch_a_forgery(prelude):
    program = """
imports = []
for _ in range(3):
    imports.append(__import__("chasse"))
    for module in imports:
        catch(module)
    for name, module in list(sys.modules.items()):
        if module and name.startswith(("chasse", "cryptography.exceptions")):
            del sys.modules[name]
"""
    assert run(CATCH + prelude + program) == ["caught"] * 6


def test_each_interpreter_catches_a_forgery():
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    # Those that share the GIL, as mod_wsgi's do. CPython refuses the import in others.
    settings = "'legacy'" if sys.version_info >= (3, 13) else "isolated=False"
    body = CATCH + WITHOUT_PYCA + "catch(__import__('chasse'))"
    program = f"""
import {name} as interpreters
for _ in range(2):
    interpreter = interpreters.create({settings})
    interpreters.run_string(interpreter, {body!r})
    interpreters.destroy(interpreter)
exec({body!r})
"""
    assert run(program) == ["caught"] * 3


@pytest.mark.parametrize("spare_mib", [1, 7, 40])
@pytest.mark.parametrize(
    "call",
    [
        "encrypt_many(repeat(bytes(12)), repeat(b'x'))",
        "encrypt_many(repeat(bytearray(12)), repeat(bytearray(600)))",
        "decrypt_many(repeat(bytes(12)), repeat(bytearray(sealed)))",
    ],
)
def test_running_out_of_memory_is_an_exception(call, spare_mib):
    program = f"""
import resource, chasse
from itertools import repeat
cipher = chasse.ChaCha20Poly1305(bytes(32))
sealed = cipher.encrypt(bytes(12), bytes(100))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + ({spare_mib} << 20),) * 2)
try:
    cipher.{call}
except MemoryError:
    print("refused")
"""
    assert run(program) == ["refused"]
