// Command bench times whole teddy processes against an empty Go program and against peer tools, in one run, and prints
// the ratios as Markdown.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"teddy/internal/testutil/plantest"
)

var (
	teddy   = flag.String("teddy", "bin/teddy", "the binary to time")
	sizes   = flag.String("plans", "10,1000,10000", "the project sizes")
	parts   = flag.String("only", "commands,loop,team,unify", "the parts to run")
	peers   = flag.String("peers", "", "the directory that scripts/install-peers.sh printed")
	trellis = flag.String("trellis", "", "a project that holds Trellis' .trellis/ and .claude/hooks/")
	keep    = flag.String("keep", "", "build the projects in this directory, and leave them there")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	dir := *keep
	if dir == "" {
		dir = must(os.MkdirTemp("", "teddy-bench-"))
		defer os.RemoveAll(dir)
	}
	b := newBench(dir)
	selectedParts := strings.Split(*parts, ",")
	var plans []int
	for size := range strings.SplitSeq(*sizes, ",") {
		plans = append(plans, must(strconv.Atoi(size)))
	}
	if slices.Contains(selectedParts, "commands") {
		for _, size := range plans {
			b.measureCommands(size)
		}
	}
	if slices.Contains(selectedParts, "loop") {
		b.measureLoop(plans)
	}
	if slices.Contains(selectedParts, "team") {
		b.measureTeam()
	}
	if slices.Contains(selectedParts, "unify") {
		b.measureUnify()
	}
}

// bench is the directory of the generated projects, and the environment of every process.
type bench struct {
	dir, bin string
	env      []string
}

func newBench(dir string) *bench {
	b := &bench{dir: dir, bin: filepath.Join(dir, "bin")}
	path := []string{
		b.bin,
		filepath.Dir(must(filepath.Abs(*teddy))),
		filepath.Join(*peers, "node_modules", ".bin"),
		os.Getenv("PATH"),
	}
	b.env = append(
		plantest.IsolatedEnv(filepath.Join(dir, "home")),
		"PATH="+strings.Join(path, ":"),
		"OPENSPEC_TELEMETRY=0", "DO_NOT_TRACK=1", "OPENSPEC_NO_UPDATE_CHECK=1",
	)
	panicOnError(os.MkdirAll(filepath.Join(dir, "home"), 0o777))
	build := job{
		dir: ".",
		env: append(os.Environ(), "CGO_ENABLED=0"),
		argv: []string{
			"go", "build", "-ldflags=-s -w", "-o",
			b.bin + "/",
			"teddy/internal/testutil/bench/empty", "teddy/internal/testutil/bench/peak",
		},
	}
	build.run()
	panicOnError(os.Setenv("PATH", strings.Join(path, ":")))
	return b
}

func panicOnError(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	panicOnError(err)
	return value
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printTableHeader(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}
