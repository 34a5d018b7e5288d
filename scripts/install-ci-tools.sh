#!/usr/bin/env bash
# Installs the linter, and the programs that the tests of unusual repositories and real clients use.
set -euo pipefail

lint_version=2.16.0
bin=${TEDDY_TOOLS:-$HOME/.cache/teddy-tools}/ci/bin

if [[ $("$bin/golangci-lint" version --short 2>/dev/null) != "$lint_version" ]]; then
	GOBIN=$bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
fi

packages=(make gcc libc6-dev git-lfs locales openssh-client iproute2)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi
