#!/usr/bin/env bash
# Usage: bench/counts/check.sh            fail if a hot path has grown by 3% over baseline.txt
#        bench/counts/check.sh --update   write today's counts to baseline.txt
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

apt_install valgrind python3
# The constant-time check's features, so that one optimised build of chasse serves both.
cargo build --locked --release -p chasse-counts --features chasse/std,chasse/getrandom,chasse/rayon
python3 -B bench/counts/check.py "${CARGO_TARGET_DIR:-target}/release/chasse-counts" "$@"
