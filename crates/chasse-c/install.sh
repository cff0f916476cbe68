#!/usr/bin/env bash
# Builds libchasse, and installs both libraries, chasse.h, chasse.pc and a CMake package.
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
if ! mkdir -p "$lib/pkgconfig" "$lib/cmake/chasse" "$include" || [[ ! -w $lib || ! -w $include ]]; then
  fail "can't write to $lib and $include; choose another place with --prefix"
fi

crate=$(dirname "$(realpath "$0")")
manifest=(--manifest-path "$crate/Cargo.toml")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Cargo repeats rustc's note even when there is nothing to rebuild.
cargo rustc "${manifest[@]}" --color never --lib --release --message-format json-render-diagnostics \
  -- --print native-static-libs 2>&1 >"$scratch/report" | tee "$scratch/log" >&2
# libgcc_s has no static form, and the C compiler adds the right unwinder by itself.
system_libs=$(sed -n 's/-lgcc_s //g; s/^note: native-static-libs: //p' "$scratch/log")
version=$(cargo pkgid "${manifest[@]}" | sed 's/.*[#@]//')

# built NAME: the path that cargo reported for that file. Its configuration can move the output, and
# an older build may still lie in the usual place.
built() {
  local path
  path=$(grep -oP '"\K([^"\\]|\\.)*/\Q'"$1"'\E(?=")' "$scratch/report" | sed 's/\\\(.\)/\1/g')
  [[ -f $path ]] || fail "cargo didn't build exactly one $1; set CARGO_BUILD_TARGET to one Linux target that has shared libraries"
  echo "$path"
}
static=$(built libchasse.a)
shared=$(built libchasse.so)

# Cargo's archive exports Rust's runtime, which collides with that of any other Rust version in the
# same program. Linked into one object, all but our own functions can be made local.
# Stripping drops the imports of discarded code, which would otherwise have to resolve.
mapfile -t roots < <(grep -oP '\bchasse_\w+(?=\()' "$crate/include/chasse.h")
if ! { "${LD:-ld}" -r --gc-sections --force-group-allocation "${roots[@]/#/--undefined=}" \
  "$static" -o "$scratch/chasse.o" &&
  "${OBJCOPY:-objcopy}" --strip-unneeded --remove-section=.llvmbc --remove-section=.llvmcmd \
    "${roots[@]/#/--keep-global-symbol=}" "$scratch/chasse.o" &&
  "${AR:-ar}" rcsD "$scratch/libchasse.a" "$scratch/chasse.o"; }; then
  echo "$0: libchasse.a will export Rust's runtime; to hide it, set LD, OBJCOPY and AR to the target's GNU binutils" >&2
  cp "$static" "$scratch"
fi

for file in chasse-config.cmake chasse-config-version.cmake; do
  text=$(<"$crate/cmake/$file.in")
  text=${text//@VERSION@/$version}
  text=${text//@MAJOR@/${version%%.*}}
  text=${text//@SYSTEM_LIBS@/${system_libs// /;}}
  echo "${text//@INCLUDE@/"$(realpath -m --relative-to="$lib" "$include")"}" >"$scratch/$file"
done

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

install -m 755 "$shared" "$lib/libchasse.so.$version"
ln -sf "libchasse.so.$version" "$lib/libchasse.so.${version%%.*}"
ln -sf "libchasse.so.${version%%.*}" "$lib/libchasse.so"
install -m 644 "$scratch/libchasse.a" "$lib"
install -m 644 "$scratch"/*.cmake "$lib/cmake/chasse"
install -m 644 "$scratch/chasse.pc" "$lib/pkgconfig"
install -m 644 "$crate/include/chasse.h" "$include"

echo "Installed chasse $version in ${DESTDIR:-}$prefix."
echo "If pkg-config can't find it, set PKG_CONFIG_PATH=$libdir/pkgconfig"
echo "If CMake can't, set chasse_DIR=$libdir/cmake/chasse"
echo "If programs can't load it, run ldconfig or set LD_LIBRARY_PATH=$libdir"
