#!/usr/bin/env bash
# Installs nginx and wrk, and builds the provider.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"
source interop/openssl/setup.sh

apt_install wrk
