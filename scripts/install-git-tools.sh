#!/usr/bin/env bash
# Installs a git with reftable support as git-recent, from conda-forge. The other tests use the system's git.
set -euo pipefail

root=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/git
mkdir -p "$root/bin"
if [[ ! -x $root/bin/git-recent ]]; then
	micromamba create --yes --quiet --prefix "$root/conda" --channel conda-forge 'git>=2.48' >&2
	ln -sf ../conda/bin/git "$root/bin/git-recent"
fi
echo "$root/bin"
