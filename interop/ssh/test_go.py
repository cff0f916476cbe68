"""x/crypto's own tests on the patched copy, and unmodified programs above it."""

import shutil
from pathlib import Path

import pytest
from go_module import APPLY, COPY, CRYPTO, HOOKED, NEWEST, PREVIOUS, Module
from server import ROOT, Site

HERE = Path(__file__).parent
FUNCTIONS = ["chasse_seal", "chasse_open", "chasse_stream_xor", "chasse_poly1305"]


@pytest.mark.parametrize("version", ["v0.17.0", "v0.31.0", "v0.45.0", NEWEST])
def test_the_hooked_packages_pass_their_own_tests(tmp_path: Path, version: str) -> None:
    module = Module.using(version, tmp_path / "module")
    module.run(APPLY)
    assert module.build_and_run()[1]
    module.run("go", "-C", f"{COPY}/{version}", "test", *HOOKED)


def test_under_the_race_detector_and_the_profiler(tmp_path: Path) -> None:
    module = Module.using(NEWEST, tmp_path / "module")
    module.run(APPLY)
    copy = Module(module.folder / COPY / NEWEST)
    for package in [*HOOKED, "./ssh"]:
        # -short leaves out the tests that start the system's own ssh.
        flags = ["-short", "-race", f"-cpuprofile={tmp_path}/profile"]
        copy.run("go", "test", *flags, package)
    for system, cpu in [("linux", "arm64"), ("windows", "amd64")]:
        copy.run("go", "build", *HOOKED, GOOS=system, GOARCH=cpu)


def test_a_vendored_module_is_upgraded_and_undone(tmp_path: Path) -> None:
    module = Module.using(PREVIOUS, tmp_path / "module")
    module.run("go", "mod", "vendor")
    module.run(APPLY)
    tag, is_linked = module.build_and_run()
    assert is_linked

    module.run("go", "get", f"{CRYPTO}@{NEWEST}")
    module.run("go", "mod", "vendor")
    module.run(APPLY)
    assert module.build_and_run() == (tag, True)
    assert PREVIOUS not in (module.folder / "go.mod").read_text()

    edited = module.folder / "vendor" / CRYPTO / "LICENSE"
    edited.write_text("edited by hand")
    assert "vendor folder" in module.run(APPLY, "--undo", status=1)
    assert edited.read_text() == "edited by hand"
    module.run("go", "mod", "vendor")
    module.run(APPLY, "--undo")
    assert module.build_and_run() == (tag, False)


def test_a_module_in_a_workspace_is_patched_again_and_undone(tmp_path: Path) -> None:
    module = Module.using(NEWEST, tmp_path / "module")
    Module(tmp_path).run("go", "work", "init", "module")
    before = module.files()
    module.run(APPLY)
    module.run(APPLY)
    assert module.build_and_run()[1]
    module.run("go", "mod", "tidy")
    module.run(APPLY, "--undo")
    assert module.files() == before


@pytest.mark.parametrize("root", [".", "module"])
def test_a_vendored_workspace(tmp_path: Path, root: str) -> None:
    module = Module.using(NEWEST, tmp_path / "module")
    workspace = Module(tmp_path / root)
    if root != "module":
        module.run("go", "mod", "vendor")
    workspace.run("go", "work", "init", "." if root == "module" else "module")
    workspace.run("go", "work", "vendor")
    before = module.files()
    module.run(APPLY)
    tag, is_linked = module.build_and_run()
    assert is_linked
    if root != "module":
        assert module.build_and_run(GOWORK="off") == (tag, True)

    (workspace.folder / "vendor" / CRYPTO / "LICENSE").write_text("edited by hand")
    assert "'go work vendor'" in module.refusal("--undo")
    module.run("go", "work", "vendor")
    module.run(APPLY, "--undo")
    assert module.files() == before
    assert module.build_and_run() == (tag, False)


def test_a_vendored_module_whose_copy_was_deleted(tmp_path: Path) -> None:
    module = Module.using(NEWEST, tmp_path / "module")
    module.run("go", "mod", "vendor")
    before = module.files()
    module.run(APPLY)
    shutil.rmtree(module.folder / COPY)
    assert "--undo first" in module.refusal()
    assert "Now run 'go mod vendor'" in module.run(APPLY, "--undo")
    module.run("go", "mod", "vendor")
    assert module.files() == before


def test_an_edited_replace_is_mended_by_applying_again(tmp_path: Path) -> None:
    module = Module.using(PREVIOUS, tmp_path / "app (old)")
    module.run(APPLY)
    module.run("sed", "-i", f"s/{PREVIOUS}/{NEWEST}/", "go.mod")
    module.run("go", "mod", "tidy")
    module.run(APPLY)
    # Only now does Go see what the new release requires.
    module.run("go", "mod", "tidy")
    assert module.build_and_run()[1]
    assert not (module.folder / COPY / PREVIOUS).exists()


def build_noting_calls(source: Path, folder: Path) -> tuple[Path, Path]:
    """The patched program, and a folder to name as its $CALLS."""
    module = Module(shutil.copytree(source, folder / "module"))
    program, calls, notes = folder / "program", folder / "calls", folder / "notes.o"
    module.run(APPLY)
    module.run("cc", "-Wall", "-Werror", "-c", HERE / "note_calls.c", "-o", notes)
    wraps = "".join(f",--wrap={name}" for name in FUNCTIONS)
    undefined = "".join(f",--undefined={name}" for name in FUNCTIONS)
    flags = f"-ldflags=-extldflags '{notes} -Wl{wraps}{undefined}'"
    module.run("go", "build", flags, "-o", program)
    calls.mkdir()
    calls.chmod(0o777)
    return program, calls


def test_an_sftp_server_against_stock_openssh(site: Site, text: Path) -> None:
    server, calls = build_noting_calls(HERE / "sftp", site.folder)
    (site.folder / "batch").write_text("put text sent\nget sent fetched\n")
    client = ["sftp", "-F", "config", "-b", "batch", "test"]
    outcome = site.connect(client, site.as_user(server), env={"CALLS": str(calls)})
    assert outcome.status == 0, outcome
    assert (site.folder / "fetched").read_bytes() == text.read_bytes()
    called = {path.name for path in calls.iterdir()}
    assert called == {"chasse_stream_xor", "chasse_poly1305"}


def test_wireguard_go_against_chasse_packet(tmp_path: Path) -> None:
    peer, calls = build_noting_calls(ROOT / "interop/packet/peers/wireguard", tmp_path)
    tests = ["cargo", "test", "--locked", "-p", "interop-packet", "wireguard_go"]
    Module(ROOT).run(*tests, status=0, WIREGUARD_ECHO=str(peer), CALLS=str(calls))
    assert {path.name for path in calls.iterdir()} == {"chasse_seal", "chasse_open"}
