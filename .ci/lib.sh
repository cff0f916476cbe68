# shellcheck shell=bash
# Sourced before every step, and by the scripts: strict mode, the repository root as
# the working folder, and installers that do nothing when there is nothing to do.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that outlive a checkout.
export CHASSE_CACHE=${CHASSE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/chasse}
# The public known-answer files, which are not part of the repository.
export CHASSE_VECTORS=${CHASSE_VECTORS:-$(dirname "$PWD")/shared/vectors}
mkdir -p "$CHASSE_CACHE"
# A script builds each thing once.
export CARGO_INCREMENTAL=0

# has_vectors WHAT: whether the public known-answer files are there. If not, says that WHAT is skipped.
has_vectors() {
  [[ ! -d $CHASSE_VECTORS ]] || return 0
  echo "SKIPPED: $1, as $CHASSE_VECTORS doesn't exist. CONTRIBUTING.md says where its files come from."
  return 1
}

# apt_install PACKAGE...: Debian packages.
apt_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  (
    flock 9
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"
  ) >&2 9>"$CHASSE_CACHE/apt.lock"
}

# unpack PACKAGE: a Debian package's files in $CHASSE_CACHE/PACKAGE. Installing a server instead
# would configure it and start it on every interface.
unpack() (
  [[ ! -d $CHASSE_CACHE/$1 ]] || return 0
  cd "$(mktemp -d "$CHASSE_CACHE/unpack.XXXXXX")" || return
  trap 'rm -rf "$PWD"' EXIT
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1"
  dpkg-deb --extract ./*.deb files
  mv files "$CHASSE_CACHE/$1"
)

# conda_env NAME SPEC...: conda-forge packages in $CHASSE_CACHE/NAME.
conda_env() {
  local prefix=$CHASSE_CACHE/$1
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $*: see https://mamba.readthedocs.io" >&2
    return 1
  fi
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2
  echo "$*" >"$prefix/.specs"
}

# go_on_path: conda-forge's Go, if the machine has none.
go_on_path() {
  ! command -v go >/dev/null || return 0
  conda_env go go-nocgo
  export PATH=$CHASSE_CACHE/go/bin:$PATH CGO_ENABLED=1 CC=${CC:-cc}
}

# python_env NAME REQUIREMENT...: a virtual environment in $CHASSE_CACHE/NAME.
python_env() {
  local prefix=$CHASSE_CACHE/$1
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install -q --disable-pip-version-check "$@" >&2
  echo "$*" >"$prefix/.specs"
}

# copy_checkout FOLDER: replaces the folder with the files that a commit would hold now.
copy_checkout() {
  rm -rf "$1"
  mkdir -p "$1"
  git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
}

# snapshot_repository FOLDER: the same, as a git repository with one commit.
snapshot_repository() {
  copy_checkout "$1"
  git -C "$1" init --quiet
  git -C "$1" add --all
  git -C "$1" -c user.name=chasse -c user.email=chasse@example.com -c commit.gpgsign=false commit --quiet --message Snapshot
}
