#!/usr/bin/env bash
# Takes a small Go program through the whole loop, in a temporary repository.
# Usage: demo.sh PATH-TO-TEDDY
set -euo pipefail
script_directory=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "$(dirname "$1")" && pwd):$script_directory/teammate:$PATH
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

# Isolate the demo from the user's git configuration and data directory.
export XDG_DATA_HOME=$temp_directory/data GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
export GIT_AUTHOR_NAME=Demo GIT_AUTHOR_EMAIL=demo@example.com
export GIT_COMMITTER_NAME=Demo GIT_COMMITTER_EMAIL=demo@example.com

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1;35m' plain=$'\e[0m'; fi
print_heading() { printf '\n%s━━ %s%s\n' "$bold" "$*" "$plain"; }
run_command() { printf '\n%s$ %s%s\n' "$bold" "$*" "$plain"; "$@" 2>&1; }
print_indented() { printf '\n%s%s%s\n' "$bold" "$1" "$plain"; sed 's/^/    /'; }
plan=.teddy/phases/01-count-words/01-01-PLAN.md
print_progress() { sed -n '/^## Progress/,$p' $plan | print_indented "$plan now ends with:"; }
run_tally() {
	echo "Tea for two, tea for you" | go run . | print_indented '$ echo "Tea for two, tea for you" | go run .'
}

mkdir "$temp_directory/tally" && cd "$temp_directory/tally"
cp "$script_directory/project/main.go.txt" main.go
cp "$script_directory/project/LICENSE.txt" LICENSE
printf 'module tally\n\ngo 1.23\n' >go.mod
git init -q -b main && git add . && git commit -qm "Start tally"

print_heading "A small program that does nothing yet"
run_tally
run_command teddy init

print_heading "PLAN: three roles, two waves"
run_command teddy plan "Count words"
cp "$script_directory/plan.md" $plan
echo "(The demo fills the draft in.)"
run_command teddy check
if run_command teddy apply; then exit 1; fi
run_command teddy approve --yes
print_progress

print_heading "APPLY: the teammate is a shell script, not a model. Its first try at task 1 is wrong"
run_command teddy apply --agent-cmd teammate.sh
run_command teddy task log 1
print_progress

print_heading "UNIFY: merge off to the side, check the result, land it once"
run_command teddy unify --yes
print_indented "${plan/PLAN/SUMMARY}:" <"${plan/PLAN/SUMMARY}"
git diff -U0 teddy/pre-unify/01-01 HEAD -- .teddy/STATE.md .teddy/ROADMAP.md | grep '^[-+]' |
	print_indented "STATE.md and ROADMAP.md followed:"
run_tally

print_heading "ROLLBACK: back to the safety tag"
run_command teddy rollback --yes
run_tally
print_progress

print_heading "UNIFY again"
run_command teddy unify --yes
run_tally
run_command git log --oneline --graph --decorate --decorate-refs='refs/tags/*' --decorate-refs='refs/heads/*'
run_command teddy status
