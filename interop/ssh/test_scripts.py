"""What the scripts do to a user's folder. The costlier tests are in the other files."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from go_module import APPLY, COPY, CRYPTO, HOOKED, NEWEST, PREVIOUS, Module
from server import ROOT


@pytest.fixture(scope="module")
def applied(tmp_path_factory: pytest.TempPathFactory) -> Module:
    """Applying is the costly part, so the tests share one module."""
    module = Module.using(PREVIOUS, tmp_path_factory.mktemp("go") / "my module")
    shutil.copytree(module.folder, module.folder.with_name("stock"))
    module.run(APPLY)
    module.run("go", "mod", "tidy")
    return module


@pytest.fixture
def clone(applied: Module) -> Iterator[Module]:
    """At a path that cgo refuses in a flag. It is the same each time, for Go's cache."""
    folder = applied.folder.with_name("R&D's app (old)")
    yield Module(shutil.copytree(applied.folder, folder))
    shutil.rmtree(folder)


def test_go_apply_upgrade_and_undo(clone: Module) -> None:
    stock = Module(clone.folder.with_name("stock"))
    tag, is_linked = stock.build_and_run()
    assert len(tag.split()) == 16 and not is_linked

    assert clone.build_and_run() == (tag, True)
    assert clone.build_and_run(CGO_ENABLED="0") == (tag, False)
    clone.run("go", "-C", f"{COPY}/{PREVIOUS}", "vet", *HOOKED)

    before = clone.files()
    clone.run("go", "get", f"{CRYPTO}@{NEWEST}")
    assert clone.run("go", "list", "-m", CRYPTO).split() == [CRYPTO, NEWEST]
    assert clone.build_and_run() == (tag, False)
    for name in ("go.mod", "go.sum"):
        (clone.folder / name).write_bytes(before[clone.folder / name])

    clone.run(APPLY, "--undo")
    clone.run("diff", "-r", ".", stock.folder)
    assert "not applied" in clone.refusal("--undo")


@pytest.mark.parametrize("name", ["ssh/cipher.go", "ssh/mine.go"])
def test_go_apply_keeps_edits_to_the_copy(clone: Module, name: str) -> None:
    edited = f"{COPY}/{PREVIOUS}/{name}"
    (clone.folder / edited).write_text("package ssh\n")
    assert edited in clone.refusal() and edited in clone.refusal("--undo")
    shutil.rmtree(clone.folder / COPY)
    clone.run(APPLY, "--undo")
    clone.run("diff", "-r", ".", "../stock")


def test_a_replace_with_another_version_stops_the_program(clone: Module) -> None:
    clone.run("sed", "-i", f"s/{PREVIOUS}/{NEWEST}/", "go.mod")
    clone.run("go", "mod", "tidy")
    assert f"{NEWEST} with a copy of {PREVIOUS}" in clone.run(
        "go", "run", ".", status=1
    )


def test_a_replace_with_another_path_stops_the_build(clone: Module) -> None:
    clone.run("sed", "-i", f"s/{PREVIOUS}/{NEWEST}/g", "go.mod")
    assert f"{COPY}/{NEWEST}" in clone.run("go", "build", status=1)
    assert "--undo first" in clone.refusal()
    clone.run(APPLY, "--undo")
    clone.run("go", "mod", "tidy")
    assert not clone.build_and_run()[1]


def test_go_apply_refuses_and_changes_nothing(tmp_path: Path) -> None:
    assert "no go.mod" in Module(tmp_path).refusal()
    module = Module.using(PREVIOUS, tmp_path / "module")
    module.run("go", "mod", "edit", f"-replace={CRYPTO}={CRYPTO}@{NEWEST}")
    module.run("go", "mod", "tidy")
    assert "already replaced" in module.refusal()
    (module.folder / COPY).mkdir()
    assert "didn't make it" in module.refusal()

    # In 2020, Poly1305 was still in another package.
    old = Module.using("v0.0.0-20200622213623-75b288015ac9", tmp_path / "old")
    assert "isn't supported" in old.refusal()


def test_openssh_build_refuses_other_folders(tmp_path: Path) -> None:
    for arguments, complaint in [
        ([ROOT], "isn't the source"),
        (["absent"], "not a folder"),
        ([ROOT, ROOT / "docs"], "name only the one"),
        ([ROOT, "--prefix", ROOT / "docs"], "isn't the source"),
    ]:
        build = ROOT / "patches/openssh/build"
        assert complaint in Module(tmp_path).run(build, *arguments, status=1)
    assert not list(tmp_path.iterdir())


def test_install_takes_the_libraries_that_cargo_has_just_built(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Both scripts run it from the user's folder. A tiny crate stands in for ours."""
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    monkeypatch.delenv("CARGO_BUILD_TARGET", raising=False)
    user = Module(tmp_path)
    crate = shutil.copytree(ROOT / "crates/chasse-c", tmp_path / "crate")
    (crate / "Cargo.toml").write_text(
        'package = { name = "chasse", version = "1.0.0", edition = "2021" }\n'
        'lib = { crate-type = ["cdylib", "staticlib"] }\n'
    )
    host = user.run("rustc", "--print", "host-tuple").strip()
    (tmp_path / ".cargo").mkdir()
    settings = ["", f"build.target = '{host}'", "build.target-dir = 'a \"b\"'"]
    for number, setting in enumerate(settings):
        (tmp_path / ".cargo/config.toml").write_text(setting)
        mark = f"build {number}"
        (crate / "src/lib.rs").write_text(
            f'#[no_mangle] pub static chasse_backend: [u8; 7] = *b"{mark}";'
        )
        user.run(crate / "install.sh", "--prefix", "installed")
        for name in ("libchasse.a", "libchasse.so"):
            assert mark.encode() in (tmp_path / "installed/lib" / name).read_bytes()
