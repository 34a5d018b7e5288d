#!/usr/bin/env bash
# A scripted teammate: no model is involved. It copies prepared files into its
# worktree, and gets task 1 wrong until its brief shows the failed check.
set -euo pipefail
script_directory=$(dirname "$0")
brief=$(cat)

case $TEDDY_TASK in
1)
  mkdir -p words
  cp "$script_directory/words_test.go.txt" words/words_test.go
  if [[ $brief == *"tea counts 1, expected 2"* ]]; then
    cp "$script_directory/words.go.txt" words/words.go
  else
    sed 's/strings.ToLower(word)/word/' "$script_directory/words.go.txt" >words/words.go
  fi
  echo '{"summary": "words.Count(text) returns the counts by lower-case word."}'
  ;;
2) printf '# tally\n\nCounts words:\n\n    go run . <notes.txt\n' >README.md ;;
3) cp "$script_directory/main.go.txt" main.go ;;
esac
