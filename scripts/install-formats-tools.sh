#!/usr/bin/env bash
# Installs Prettier, with which the tests reformat plans and views.
set -euo pipefail

root=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/formats
mkdir -p "$root/bin"
if [[ ! -x $root/bin/prettier ]]; then
	npm install --prefix "$root" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error prettier@3.10.3 >&2
	ln -sf ../node_modules/.bin/prettier "$root/bin/prettier"
fi
echo "$root/bin"
