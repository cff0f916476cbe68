# shellcheck shell=bash
# Gets Rust for another target or of another version. Source it after .ci/lib.sh.

# What cargo needs on its command line to build for the target chosen by use_target.
target_flags=()

# use_target TARGET CRATES: takes the target from rustup. Where rustup can't download, the named
# crates of the standard library (std, or core,alloc) are built from conda-forge's copy of the source.
# shellcheck disable=SC2034 # target_flags is for the caller.
use_target() {
  target_flags=(--target "$1")
  if [[ -d $(rustc --print target-libdir --target "$1") ]] || rustup target add "$1"; then
    return
  fi
  echo "note: building $1's standard library, so this run doesn't prove that stable Rust suffices" >&2
  conda_env rust-src --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$CHASSE_CACHE/rust-src/lib/rustlib/src/rust/library
  target_flags+=("-Zbuild-std=$2")
}

# use_rust VERSION: makes `cargo` that release, from rustup or else from conda-forge.
use_rust() {
  if rustup toolchain install --no-self-update --profile minimal "$1"; then
    export RUSTUP_TOOLCHAIN=$1
  else
    conda_env "rust-$1" "rust=$1"
    export PATH=$CHASSE_CACHE/rust-$1/bin:$PATH
  fi
  export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/rust-$1
  rustc --version | grep -F "rustc $1"
}

# build_npm_package: fills crates/chasse-js/dist, which also runs tsc.
build_npm_package() (
  use_target wasm32-unknown-unknown core
  # The package's script runs cargo itself, so it gets that flag from the environment.
  [[ ${target_flags[*]} != *build-std* ]] || export CARGO_UNSTABLE_BUILD_STD=core
  cd crates/chasse-js || exit
  npm ci --silent --ignore-scripts
  npm run --silent prepack
)

# set_for_target TARGET KEY VALUE: one of cargo's settings for a target, such as LINKER or RUNNER.
set_for_target() {
  local name=${1//-/_}
  export "CARGO_TARGET_${name^^}_$2=$3"
}
