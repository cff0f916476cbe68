#!/usr/bin/env bash
# Usage: bench/update-docs.sh [--quick] [SUITE...]
#
# Records suites in this CPU's file in bench/results, and regenerates every figure in the docs.
# With no suite, it records all that are timed. Run it on an idle x86-64 machine.
# `emulated` and `cortex-m4` record counts and estimates for other CPUs; `docs` records nothing.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../.ci/lib.sh"

options=(--record)
if [[ ${1:-} == --quick ]]; then options+=("$1") && shift; fi
if (($# == 0)); then
  mapfile -t outside < <(basename -s .sh bench/outside/*.sh)
  set -- all "${outside[@]}"
fi

# Everything is built before anything is timed.
[[ $* == docs ]] || bench/install-peers.sh
for suite; do
  if [[ -f bench/outside/$suite.sh ]]; then "bench/outside/$suite.sh"; fi
done
cargo build --locked --release -p chasse-bench
program=${CARGO_TARGET_DIR:-target}/release/chasse-bench

# A suite that fails leaves its earlier record, and doesn't cost the others theirs.
failed=()
for suite; do
  [[ $suite == docs ]] || "$program" "$suite" "${options[@]}" || failed+=("$suite")
done
if ((${#failed[@]})); then
  echo "The docs are unchanged, because these failed: ${failed[*]}" >&2
  exit 1
fi
"$program" docs
