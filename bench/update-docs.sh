#!/usr/bin/env bash
# Measures everything, and rewrites the figures in docs/performance.md and docs/speed.svg.
# Run it on an idle x86-64 machine. Arguments, such as --quick, go to the benchmark.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../.ci/lib.sh"

program=${CARGO_TARGET_DIR:-target}/release/chasse-bench
reports=target/bench

bench/install-peers.sh
scripts/emulation/bochs-setup
cargo build --locked --release -p chasse-bench

"$program" all --out "$reports" "$@"

echo "Counting avx512ifma's instructions on an emulated Tiger Lake." >&2
BOCHS_FILE=$CHASSE_CACHE/bench-peers/lib/libcrypto.so \
  scripts/emulation/bochs-run tigerlake "$program" widths --json --out /tmp \
  --tables chacha20-instructions,seal-instructions --only avx512ifma,OpenSSL |
  awk -v report="$reports/tiger-lake.json" '/^{/ { print >report; next } { print }'

"$program" docs --out "$reports"
