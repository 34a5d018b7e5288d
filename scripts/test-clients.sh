#!/usr/bin/env bash
# Runs the tests that drive real agent clients. Arguments go to `go test`, as in
#   scripts/test-clients.sh -v -run 'TestPreset/codex'
# Needs Linux, npm, unshare and ip.
set -euo pipefail

if [[ ${1-} == --confined ]]; then
	shift
	# Loopback is the only network, and every process ends with the tests.
	namespaces=(--net --pid --fork --kill-child --mount-proc)
	((EUID == 0)) || namespaces+=(--map-root-user)
	exec env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin TEDDY_TEST_PATH="$TEDDY_TEST_PATH" \
		unshare "${namespaces[@]}" bash -c 'ip link set lo up && "$@"; exit' confined "$@"
fi

cd "$(dirname "$0")/.."
clients_directory=$(scripts/install-clients.sh)
bin_directory=$(mktemp -d)
trap 'rm -rf "$bin_directory"' EXIT
if [[ -d cmd/teddy ]]; then go build -o "$bin_directory/teddy" ./cmd/teddy; fi

TEDDY_TEST_PATH=$bin_directory:$clients_directory:$(dirname "$(command -v git)") \
	go test -tags clients -count=1 -timeout=40m -exec "'$PWD/scripts/test-clients.sh' --confined" \
	./internal/testutil/clienttest/... "$@"
