// Command teddy enforces PLAN → APPLY → UNIFY on a repository's Markdown.
package main

import (
	"context"
	"os"
)

func main() { os.Exit(run(context.Background(), os.Args)) }
