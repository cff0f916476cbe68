#!/usr/bin/env bash
# Installs the peers that the benchmark loads at run time. Needs Debian or Ubuntu, and micromamba.
# Debian's packages go to the system, everything else to $CHASSE_CACHE (~/.cache/chasse).
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../.ci/lib.sh"

plugins=$CHASSE_CACHE/bench-plugins
mkdir -p "$plugins"

# Renaming leaves a running benchmark its old copy.
publish() {
  mv "$plugins/$1.$$" "$plugins/$1.so"
}

c_plugin() {
  local name=$1 package=$2 library=$3
  apt_install "$package"
  cc -O2 -Wall -Werror -shared -fPIC "bench/plugins/$name.c" -l"$library" -o "$plugins/$name.$$"
  publish "$name"
}

c_plugin tomcrypt libtomcrypt-dev tomcrypt
if [[ $(uname -m) == x86_64 ]]; then
  c_plugin ipsec_mb libipsec-mb-dev IPSec_MB
fi

RUSTFLAGS='--cfg chacha20_backend="soft" --cfg poly1305_backend="soft"' \
  cargo build --locked --quiet --release -p chasse-bench-plugin --target-dir "$plugins/target"
cp "$plugins/target/release/libchasse_bench_plugin.so" "$plugins/rust.$$"
publish rust

# conda-forge has newer releases of these than Debian.
conda_env bench-peers openssl=4.0.1 libsodium=1.0.22

echo "The benchmark's peers are installed."
