# shellcheck shell=bash
# Sourced after .ci/lib.sh. Each function installs age and rage, and exports their folder as $PEERS.

packaged_peers() {
  conda_env age age=1.3.1 rage=0.11.1
  export PEERS=$CHASSE_CACHE/age/bin
}

# Builds newer ones, and age's own plugins, and adds two programs that call age. Needs Go.
latest_peers() {
  local prefix=$CHASSE_CACHE/age-latest module=filippo.io/age version=v1.3.2
  export PEERS=$prefix/bin
  GOBIN=$PEERS go install "$module"/{cmd/age,cmd/age-keygen,cmd/age-inspect,cmd/age-plugin-batchpass,tag/internal/age-plugin-tagtest}@"$version"
  AGE_SOURCE=$(go env GOMODCACHE)/$module@$version
  export AGE_SOURCE
  conda_env chezmoi chezmoi
  ln -sf "$CHASSE_CACHE/chezmoi/bin/chezmoi" "$PEERS"
  apt_install minisign
  python_env pagesign pagesign==0.1.0
  export PAGESIGN_PYTHON=$CHASSE_CACHE/pagesign/bin/python
  cargo install --quiet --locked --root "$prefix" rage@0.12.1
}
