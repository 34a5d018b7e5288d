#!/usr/bin/env bash
# Builds the release archives into dist/, with the manual, completions, a man page and checksums.
# Needs tar, zip and shasum.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --always --dirty --match 'v*')}
systems=${SYSTEMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
output_directory=${OUT:-$PWD/dist}
staging_directory=$(mktemp -d)
trap 'rm -rf "$staging_directory"' EXIT

build_binary() { CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$1/" ./cmd/teddy; }

build_binary "$staging_directory"
mkdir -p "$output_directory" "$staging_directory/extras/completions" "$staging_directory/extras/man"
for shell in bash zsh fish; do
	"$staging_directory/teddy" completion $shell >"$staging_directory/extras/completions/teddy.$shell"
done
"$staging_directory/teddy" completion pwsh >"$staging_directory/extras/completions/teddy.ps1"
cp docs/teddy.1 "$staging_directory/extras/man/"
cp -R README.md CHANGELOG.md docs "$staging_directory/extras/"
rm "$staging_directory/extras/docs/teddy.1"

archives=()
for system in $systems; do
	name=teddy-$version-${system/\//-}
	cp -R "$staging_directory/extras" "$staging_directory/$name"
	GOOS=${system%/*} GOARCH=${system#*/} build_binary "$staging_directory/$name"
	if [[ $system == windows/* ]]; then
		archives+=("$name.zip")
		rm -f "$output_directory/$name.zip"
		(cd "$staging_directory" && zip -qr "$output_directory/$name.zip" "$name")
	else
		archives+=("$name.tar.gz")
		tar -C "$staging_directory" -czf "$output_directory/$name.tar.gz" "$name"
	fi
done
cd "$output_directory"
shasum -a 256 "${archives[@]}" | tee SHA256SUMS
