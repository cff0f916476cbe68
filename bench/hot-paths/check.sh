#!/usr/bin/env bash
# Usage: bench/hot-paths/check.sh            fail if a hot path has grown by 3% over baseline.txt
#        bench/hot-paths/check.sh --update   write today's counts to baseline.txt
#
# The counts are valgrind's, so they cover every x86-64 back end below AVX-512.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

baseline=bench/hot-paths/baseline.txt
program=${CARGO_TARGET_DIR:-target}/release/chasse-hot-paths
# One more call than this is 4% more work.
calls=25

if [[ $* != '' && $* != --update ]]; then
  sed -n '2,3s/^# //p' bench/hot-paths/check.sh >&2
  exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# count CALLS: each path's name, and its instructions for that many calls, divided by $calls.
count() {
  valgrind -q --tool=callgrind --callgrind-out-file="$work/profile" --combine-dumps=yes \
    --toggle-collect=chasse_hot_paths::counted --dump-after=chasse_hot_paths::counted \
    "$program" "$1" >"$work/names"
  echo "# Instructions for one call, from $(rustc --version). Written by check.sh --update."
  awk -v calls="$calls" '$1 == "totals:" && $2 > 0 { printf "%.0f\n", $2 / calls }' "$work/profile" |
    paste -d ' ' "$work/names" -
}

# compare OLD NEW: prints what moved by 3%. Fails on growth, and on a path that either file lacks.
compare() {
  awk '
    /^#/ { next }
    NR == FNR { old[$1] = $2; next }
    !(old[$1] > 0 && $2 > 0) { print "uncounted: " $1; failed = 1; delete old[$1]; next }
    {
      change = 100 * ($2 - old[$1]) / old[$1]
      if (change >= 3) failed = 1
      if (change >= 3 || change <= -3)
        printf "%s: %s, %d to %d (%+.1f%%)\n", (change > 0 ? "grew" : "shrank"), $1, old[$1], $2, change
      delete old[$1]
    }
    END {
      for (name in old) { print "not run: " name; failed = 1 }
      exit failed
    }' "$1" "$2"
}

apt_install valgrind
cargo build --locked --release -p chasse-hot-paths
count "$calls" >"$work/today"
paths=$(wc -l <"$work/names")

if [[ $* == --update ]]; then
  cp "$work/today" "$baseline"
  echo "Wrote $paths counts to $baseline."
  exit
fi

if ! compare "$baseline" "$work/today"; then
  echo "The baseline: $(head -n 1 "$baseline")" >&2
  echo "If the change is meant, or comes from another compiler, run: bench/hot-paths/check.sh --update" >&2
  exit 1
fi

count $((calls + 1)) >"$work/planted"
if compare "$work/today" "$work/planted" >"$work/caught" || (($(grep -c ^grew "$work/caught") != paths)); then
  echo "The check is blind: it missed 4% of planted work in some path." >&2
  exit 1
fi
echo "None of $paths hot paths has grown by 3%, and 4% of planted work was caught in each."
