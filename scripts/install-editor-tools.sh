#!/usr/bin/env bash
# Installs what the tests of the language server, the board and `status --mermaid`
# drive: Neovim (from conda-forge, as Debian's is older than 0.11), Chromium and Mermaid.
set -euo pipefail

root=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/editor
mkdir -p "$root/bin"
exec 9>"$root/.lock"
flock 9

version_check='if has("nvim-0.11") | quit | else | cquit | endif'
if ! PATH=$root/bin:$PATH nvim --clean --headless -c "$version_check" 2>/dev/null; then
	micromamba create --yes --quiet --prefix "$root/conda" --channel conda-forge 'nvim>=0.11' >&2
	ln -sf ../conda/bin/nvim "$root/bin/nvim"
fi

if ! command -v chromium >/dev/null; then
	sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" apt-get update -qq >&2
	"${sudo[@]}" apt-get install -y -qq --no-install-recommends chromium fonts-inter fonts-dejavu-core >&2
fi

if [[ ! -f $root/bin/mermaid.min.js ]]; then
	npm install --prefix "$root" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error mermaid@13.0.0 >&2
	ln -sf ../node_modules/mermaid/dist/mermaid.min.js "$root/bin/mermaid.min.js"
fi
echo "$root/bin"
