#!/usr/bin/env bash
# Builds the wheel and unpacks it into the target folder, and installs its rivals.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

python_env bench-python 'maturin>=1.16,<2' cryptography 'asyncssh==2.25.*' pyrage
PATH=$CHASSE_CACHE/bench-python/bin:$PATH
site=${CARGO_TARGET_DIR:-target}/release/python
rm -rf "$site"
maturin build --quiet --release --locked --manifest-path crates/chasse-py/Cargo.toml --out "$site"
python -m zipfile --extract "$site"/*.whl "$site"
