#!/usr/bin/env bash
# Installs the tools that the benchmark times beside teddy, and prints their directory. Needs npm.
set -euo pipefail

pins='node@26.15.1 @opengsd/gsd-core@1.14.0 @fission-ai/openspec@2.4.2 backlog.md@1.52.0'
root=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/peers

if [[ $(cat "$root/.pins" 2>/dev/null) != "$pins" ]]; then
	mkdir -p "$root"
	install=(npm install --prefix "$root" --save-exact --no-audit --no-fund --loglevel=error)
	"${install[@]}" "${pins%% *}" >&2 # Node's own package needs its install script
	# shellcheck disable=SC2086 # the pins are separate words
	"${install[@]}" --ignore-scripts ${pins#* } >&2
	echo "$pins" >"$root/.pins"
fi
echo "$root"
