#!/usr/bin/env bash
# Runs the commands in docs/rustls.md, on a free port in place of the guide's.
# shellcheck source=.ci/lib.sh
source "$(dirname "$0")/../../.ci/lib.sh"

# guide_block NUMBER PORT: the guide's NUMBERth block of commands.
guide_block() {
  awk -v wanted="$1" '/^```/ { inside = $0 == "```sh" && ++seen == wanted; next } inside' docs/rustls.md |
    sed "s/8443/$2/"
}

# expect COUNT TEXT: the standard input has COUNT lines that match TEXT.
expect() {
  local output
  output=$(cat)
  [[ $(grep -c "$2" <<<"$output") == "$1" ]] && return
  printf 'expected %s of "%s" in:\n%s\n' "$1" "$2" "$output" >&2
  return 1
}

# With exec, the process that is started here is the server itself.
exec 3< <(exec bash -ec "$(guide_block 1 0 | sed '$s/^/exec /')")
server=$!
trap 'kill "$server"' EXIT
read -r announcement <&3
port=${announcement##*:}

chacha='^TLS13_CHACHA20_POLY1305_SHA256 from chasse'
no_proxy=localhost bash -ec "$(guide_block 2 "$port")" | expect 2 "$chacha"

# Left to choose, the client asks for ChaCha first only where it has no AES instructions.
if [[ $(uname -m) == x86_64 ]]; then
  client=("${CARGO_TARGET_DIR:-target}/debug/examples/client" target/demo/cert.pem localhost "$port")
  qemu-x86_64 -cpu Nehalem "${client[@]}" | expect 1 "$chacha"
  qemu-x86_64 -cpu Westmere "${client[@]}" | expect 1 '^TLS13_AES_256_GCM_SHA384 from ring'
else
  echo "not run: the order of suites on emulated x86-64 CPUs, which needs an x86-64 host"
fi
