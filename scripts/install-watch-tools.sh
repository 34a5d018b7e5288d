#!/usr/bin/env bash
# Installs Vim, with which the watcher's tests save files.
set -euo pipefail

if ! command -v vim >/dev/null; then
	sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" apt-get update -qq >&2
	"${sudo[@]}" apt-get install -y -qq --no-install-recommends vim >&2
fi
