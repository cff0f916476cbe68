#!/usr/bin/env bash
# Builds libchasse, and installs both libraries, chasse.h and chasse.pc.
set -euo pipefail

usage() {
  cat <<TEXT
Usage: $0 [--prefix DIR] [--libdir DIR]

  --prefix DIR   where to install (default: /usr/local)
  --libdir DIR   where the libraries go (default: PREFIX/lib)

DESTDIR, if set, is put in front of every path that is written.
TEXT
}

fail() {
  echo "$0: $1" >&2
  exit 2
}

prefix=/usr/local libdir=''
while (($#)); do
  case $1 in
    --prefix=* | --libdir=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --prefix | --libdir)
      [[ -n ${2:-} ]] || fail "$1 needs a folder"
      printf -v "${1#--}" %s "$(realpath -ms -- "$2")"
      shift
      ;;
    -h | --help) usage && exit ;;
    *) fail "unknown argument '$1'; see --help" ;;
  esac
  shift
done
libdir=${libdir:-$prefix/lib}
[[ $(uname) == Linux ]] || fail "this script is for Linux; elsewhere run 'cargo build --release -p chasse-c' and copy the libraries and include/chasse.h"
command -v cargo >/dev/null || fail "cargo is not on the PATH; instead of using sudo, run this with DESTDIR set and copy that folder as root"

lib=${DESTDIR:-}$libdir include=${DESTDIR:-}$prefix/include
if ! mkdir -p "$lib/pkgconfig" "$include" || [[ ! -w $lib || ! -w $include ]]; then
  fail "can't write to $lib and $include; choose another place with --prefix"
fi

crate=$(dirname "$(realpath "$0")")
manifest=(--manifest-path "$crate/Cargo.toml")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Cargo repeats rustc's note even when there is nothing to rebuild.
cargo rustc "${manifest[@]}" --color never --lib --release \
  -- --print native-static-libs 2>&1 | tee "$scratch/log" >&2
system_libs=$(sed -n 's/^note: native-static-libs: //p' "$scratch/log")
target=$(cargo metadata "${manifest[@]}" --no-deps --format-version 1 |
  sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
built=$target/${CARGO_BUILD_TARGET:-}/release
version=$(cargo pkgid "${manifest[@]}" | sed 's/.*[#@]//')

cat >"$scratch/chasse.pc" <<TEXT
prefix=${prefix// /\\ }
libdir=${libdir// /\\ }
includedir=\${prefix}/include

Name: chasse
Description: ChaCha20-Poly1305, XChaCha20-Poly1305, ChaCha and Poly1305
Version: $version
Cflags: -I\${includedir}
Libs: -L\${libdir} -lchasse
Libs.private: $system_libs
TEXT

install -m 755 "$built/libchasse.so" "$lib/libchasse.so.$version"
ln -sf "libchasse.so.$version" "$lib/libchasse.so.${version%%.*}"
ln -sf "libchasse.so.${version%%.*}" "$lib/libchasse.so"
install -m 644 "$built/libchasse.a" "$lib"
install -m 644 "$scratch/chasse.pc" "$lib/pkgconfig"
install -m 644 "$crate/include/chasse.h" "$include"

echo "Installed chasse $version in ${DESTDIR:-}$prefix."
echo "If pkg-config can't find it, set PKG_CONFIG_PATH=$libdir/pkgconfig"
echo "If programs can't load it, run ldconfig or set LD_LIBRARY_PATH=$libdir"
