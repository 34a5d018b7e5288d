// Package projecttest runs real projects through the loop, for the tests of the front ends.
package projecttest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// Project is a project in a temporary repository. Any error in its methods fails the test.
type Project struct {
	*project.Project
	tb testing.TB
}

// New initializes a project, and sets a temporary HOME for the rest of the test.
func New(tb testing.TB) *Project {
	tb.Helper()
	for _, entry := range plantest.IsolatedEnv(tb.TempDir()) {
		name, value, _ := strings.Cut(entry, "=")
		tb.Setenv(name, value)
	}
	root, err := project.RealPath(tb.TempDir())
	p := &Project{tb: tb}
	p.requireNoError(err)
	root = filepath.Join(root, "my project")
	p.requireNoError(exec.Command("git", "init", "-q", "-b", "main", root).Run())
	p.Project = project.New(root)
	p.Actor = phases.Actor{}
	_, err = p.Repo.Run(tb.Context(), "commit", "--allow-empty", "-m", "Start")
	p.requireNoError(err)
	p.Perform(plan.InitRequest{})
	return p
}

// OpenCheckout returns the project in another checkout, such as a ticket's worktree.
func (p *Project) OpenCheckout(root string) *Project {
	other := &Project{project.New(root), p.tb}
	other.Actor = p.Actor
	return other
}

func (p *Project) requireNoError(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

// Perform executes a request, and confirms every prompt.
func (p *Project) Perform[Details, Result any](request service.Request[Details, Result]) Result {
	p.tb.Helper()
	result, err := service.New(p.Project).Perform(p.tb.Context(), p.Actor, request, func(Details) error { return nil })
	p.requireNoError(err)
	return result
}

// WriteText writes text to file without taking the project lock. A relative path is resolved against the project root.
func (p *Project) WriteText(file, text string) {
	p.tb.Helper()
	if !filepath.IsAbs(file) {
		file = p.Abs(file)
	}
	p.requireNoError(os.MkdirAll(filepath.Dir(file), 0o777))
	p.requireNoError(os.WriteFile(file, []byte(text), 0o666))
}

// BackdateFiles sets the modification time of files to 24 hours ago.
func (p *Project) BackdateFiles(files ...string) {
	p.tb.Helper()
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, file := range files {
		p.requireNoError(os.Chtimes(p.Abs(file), yesterday, yesterday))
	}
}

// ReadText returns the content of file.
func (p *Project) ReadText(file string) string {
	p.tb.Helper()
	src, err := p.Read(file)
	p.requireNoError(err)
	return string(src)
}

// WriteDraft writes a plantest.Plan, and returns its path.
func (p *Project) WriteDraft(id string, specs ...string) string {
	p.tb.Helper()
	p.WriteText(plantest.Path(id), plantest.Plan(id, specs...))
	return plantest.Path(id)
}

// LoadPlanState returns the state of the plan with this id.
func (p *Project) LoadPlanState(ctx context.Context, id string) *store.PlanState {
	p.tb.Helper()
	state, err := store.FindPlan(ctx, p.Project, id)
	p.requireNoError(err)
	return state
}

// StartPlan approves a draft and applies it.
func (p *Project) StartPlan(ctx context.Context, id string) {
	p.tb.Helper()
	p.Perform(apply.StartRequest{Plan: p.Perform(plan.ApproveRequest{Plan: p.LoadPlanState(ctx, id)}), NoAgents: true})
}

// ClaimTask claims task, and returns its worktree.
func (p *Project) ClaimTask(ctx context.Context, id string, task int) string {
	p.tb.Helper()
	return p.Perform(apply.ClaimRequest{Plan: p.LoadPlanState(ctx, id), ID: task}).Worktree
}

// FinishTask claims task, writes text to each of its files, and runs `task done`.
func (p *Project) FinishTask(ctx context.Context, id string, task int, text string) {
	p.tb.Helper()
	worktree := p.ClaimTask(ctx, id, task)
	for _, file := range p.LoadPlanState(ctx, id).Plan().Task(task).Files {
		p.WriteText(filepath.Join(worktree, file.Value), text)
	}
	p.Perform(apply.FinishRequest{Plan: p.LoadPlanState(ctx, id), ID: task})
}

// UnifyPlan unifies the plan with this id, accepting failures of the checks in accept.
func (p *Project) UnifyPlan(ctx context.Context, id string, accept ...string) {
	p.tb.Helper()
	p.Perform(&unify.Request{Plan: p.LoadPlanState(ctx, id), Accept: accept, Reason: "known"})
}

// WriteUnifiedPlans writes the given number of unified plans, dated 24 hours ago, ten in each phase starting at
// 1000-01, and lists the phases in the roadmap.
func (p *Project) WriteUnifiedPlans(plans int) {
	p.tb.Helper()
	roadmap := "| Phase | Name | Plans | Status |\n|-|-|-|-|\n"
	for i := range plans {
		file := p.PlanFileAt(
			p.WriteDraft(fmt.Sprintf("%d-%02d", 1000+i/10, 1+i%10), "api:1:a.go", "web:1:b.go", "api:2:c.go"),
		)
		p.WriteText(file.SummaryPath(), "---\nstatus: complete\n---\n")
		p.BackdateFiles(file.Path, file.SummaryPath())
		if i%10 == 0 {
			roadmap += "| " + file.Phase() + " | Work | 10 | Complete |\n"
		}
	}
	p.WriteText(mdstate.RoadmapFile, roadmap)
}

// SnapshotFiles returns the size and modification time of every file under the project root, by path, so that a test
// can detect writes.
func (p *Project) SnapshotFiles() map[string]string {
	p.tb.Helper()
	files := map[string]string{}
	p.requireNoError(filepath.WalkDir(p.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}

// ReadCorpusPlans reads the plans in ../shared/corpus, or skips the test if it is absent. The test's package must be
// three directories below the module root.
func ReadCorpusPlans(tb testing.TB) []string {
	tb.Helper()
	var plans []string
	err := filepath.WalkDir("../../../../shared/corpus", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && mdstate.IsPlanPath(filepath.ToSlash(path)) {
			var src []byte
			src, err = os.ReadFile(path)
			plans = append(plans, string(src))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("../shared/corpus is absent")
	} else if err != nil || len(plans) == 0 {
		tb.Fatalf("read %d plans: %v", len(plans), err)
	}
	return plans
}

// RequireTool returns the path of a program or script that scripts/install-editor-tools.sh installs. If it is missing,
// the test skips, or fails if TEDDY_REQUIRE_TOOLS is 1. Call it before New, which changes HOME.
func RequireTool(tb testing.TB, name string) string {
	tb.Helper()
	tools := os.Getenv("TEDDY_TOOLS")
	if home, _ := os.UserHomeDir(); tools == "" {
		tools = filepath.Join(home, ".cache", "teddy-tools")
	}
	installed := filepath.Join(tools, "editor", "bin", name)
	if _, err := os.Stat(installed); err == nil {
		return installed
	} else if path, err := exec.LookPath(name); err == nil {
		return path
	}
	skipOrFail := tb.Skipf
	if os.Getenv("TEDDY_REQUIRE_TOOLS") == "1" {
		skipOrFail = tb.Fatalf
	}
	skipOrFail("%s is not installed; scripts/install-editor-tools.sh installs it", name)
	return ""
}
