# shellcheck shell=bash
# Sourced after .ci/lib.sh: installs libchasse in a new folder,
# and builds programs against that copy as a user would.

apt_install g++ libsodium-dev pkg-config
tests=$PWD/crates/chasse-c/tests
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

crates/chasse-c/install.sh --prefix "$work/installed"
export PKG_CONFIG_PATH=$work/installed/lib/pkgconfig LD_LIBRARY_PATH=$work/installed/lib

# build SOURCE [FLAG...]: makes $work/NAME, where SOURCE is FOLDER/NAME.c or .cpp.
build() {
  local name=${1##*/} compiler=(cc -std=c99) libraries
  [[ $name == *.c ]] || compiler=(c++ -std=c++11)
  read -ra libraries <<<"$(pkg-config --cflags --libs chasse libsodium)"
  "${compiler[@]}" -g -Wall -Wextra -Wpedantic -Werror -I"$tests" \
    -o "$work/${name%.*}" "$@" "${libraries[@]}"
}

# must_report PATTERN COMMAND...: the command fails, and its output matches.
must_report() {
  if "${@:2}" >"$work/report" 2>&1 || ! grep -Pzq "$1" "$work/report"; then
    cat "$work/report" >&2
    echo "the planted fault was not reported" >&2
    return 1
  fi
  echo "the planted fault was reported"
}
