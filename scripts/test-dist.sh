#!/usr/bin/env bash
# Installs teddy from the release archive and with `make install`, outside the checkout, and runs the loop with each.
set -euo pipefail
cd "$(dirname "$0")/.."
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

OUT=$temp_directory VERSION=v0.0.0-test SYSTEMS=$(go env GOOS)/$(go env GOARCH) scripts/dist.sh
(cd "$temp_directory" && shasum -a 256 -c SHA256SUMS && tar -xzf teddy-*.tar.gz)
unpacked=$(echo "$temp_directory"/teddy-*/)
test "$("$unpacked/teddy" --version)" = "teddy version v0.0.0-test"
test -s "$unpacked/man/teddy.1" -a -s "$unpacked/completions/teddy.zsh"
bash -n "$unpacked/completions/teddy.bash"
if grep -q TEDDY_FAULT "$unpacked/teddy"; then
	echo "fault injection is in the release" >&2
	exit 1
fi

git clone -q "file://$PWD" "$temp_directory/clone"
GOBIN=$temp_directory/bin make -s -C "$temp_directory/clone" install

for teddy in "$unpacked/teddy" "$temp_directory/bin/teddy"; do
	scripts/demo/demo.sh "$teddy" | grep '1 of 1 plan unified'
done
