#!/usr/bin/env bash
# Builds the npm package. Its rivals are among its development dependencies.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"
# shellcheck source=scripts/emulation/rust.sh
source scripts/emulation/rust.sh

build_npm_package
