#!/usr/bin/env bash
# Installs the pinned Node and agent clients that the client tests drive, and
# prints the directory that holds their executables. Needs npm.
set -euo pipefail

node=node@26.15.1
clients=(
	@anthropic-ai/claude-code@2.1.361
	@openai/codex@0.182.0
	@google/gemini-cli@0.72.0
	@github/copilot@1.0.102
	opencode-ai@1.19.6
	@earendil-works/pi-coding-agent@1.12.0
	@tencent-ai/codebuddy-code@2.192.0
)

tools=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}
root=$tools/clients
bin=$root/node_modules/.bin
pins="$node ${clients[*]}"

install() {
	npm install --prefix "$root" --save-exact --no-audit --no-fund --loglevel=error "$@" >&2
}

mkdir -p "$root"
exec 9>"$root/.lock"
flock 9
if [[ $(cat "$root/.pins" 2>/dev/null) != "$pins" ]]; then
	rm -f "$root/.pins"
	# Node goes first: the clients' install scripts need the new one.
	install "$node"
	PATH=$bin:$PATH install "${clients[@]}"
	echo "$pins" >"$root/.pins"
fi
echo "$bin"
