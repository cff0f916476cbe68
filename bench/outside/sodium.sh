#!/usr/bin/env bash
# Builds libchasse_sodium, and a libsodium program to run with and without it.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

conda_env sodium libsodium=1.0.22
sodium=$CHASSE_CACHE/sodium
cargo build --quiet --locked --release -p chasse-sodium
cc -O2 -Wall -Wextra -Werror -I"$sodium/include" -o "${CARGO_TARGET_DIR:-target}/release/sodium-worker" \
  bench/outside/sodium.c -L"$sodium/lib" -Wl,-rpath,"$sodium/lib" -lsodium -ldl
