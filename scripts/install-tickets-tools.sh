#!/usr/bin/env bash
# Installs what the ticket tests drive: gh and glab from conda-forge, and
# PostgreSQL from Debian. Needs micromamba, and apt where PostgreSQL is missing.
set -euo pipefail

root=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/tickets
if [[ ! -x $root/bin/gh || ! -x $root/bin/glab ]]; then
	micromamba create --yes --quiet --prefix "$root" --channel conda-forge gh glab >&2
fi
if ! command -v initdb >/dev/null && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
	apt-get update -qq >&2
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql >&2
fi
echo "$root/bin"
