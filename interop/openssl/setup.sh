# shellcheck shell=bash
# Sourced after .ci/lib.sh: installs the peers of the live tests, and builds the provider.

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

apt_install curl libnss-wrapper libpcre2-8-0 libwrap0 openssh-client openssl
unpack nginx
unpack openssh-server
conda_env openssl 'openssl>=4'
python_env openssl-live pytest

cargo build --locked --release -p chasse-openssl
