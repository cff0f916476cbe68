#!/usr/bin/env bash
# Builds one snow program twice: as published, and with chacha20poly1305 patched.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

built=$(realpath -m "${CARGO_TARGET_DIR:-target}/release")
patch=(--config "patch.crates-io.chacha20poly1305.path='$PWD/patches/chacha20poly1305-0.11'")
cd bench/outside/snow
trap 'rm -f Cargo.lock' EXIT

build() {
  rm -f Cargo.lock
  cargo build --quiet --release --target-dir "$built/snow" "${@:2}"
  cp "$built/snow/release/snow-worker" "$built/snow-$1"
}
build unpatched
cargo clippy --quiet --release --target-dir "$built/snow" -- -D warnings
build patched "${patch[@]}"
grep -q 'name = "chasse"' Cargo.lock
