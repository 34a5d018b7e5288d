package worktree_test

import (
	"path/filepath"
	"testing"

	"teddy/internal/adapter/git"
	"teddy/internal/testutil/projecttest"
	"teddy/phases/service"
	"teddy/phases/worktree"
)

func TestCleanupKeepsCommitCreatedAfterPreview(t *testing.T) {
	p := projecttest.New(t)
	p.WriteDraft("01-01", "api:1:a.txt")
	p.StartPlan(t.Context(), "01-01")
	checkout := worktree.Find(t.Context(), p.Project, p.LoadPlanState(t.Context(), "01-01"), "api").Repo
	runGit := func(args ...string) {
		t.Helper()
		if _, err := checkout.Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	p.FinishTask(t.Context(), "01-01", 1, "a")
	p.WriteText(filepath.Join(checkout.Dir, "untracked.txt"), "keeps the worktree")
	p.UnifyPlan(t.Context(), "01-01")
	runGit("clean", "--force")

	svc := service.New(p.Project)
	preview, err := svc.Preview(t.Context(), p.Actor, &worktree.CleanupRequest{})
	if err != nil || len(preview.Details.Removable) != 1 {
		t.Fatalf("Preview() = %+v, %v; expected 1 removable branch", preview.Details, err)
	}
	runGit("commit", "--allow-empty", "-m", "Late")
	orphans, err := svc.Execute(t.Context(), p.Actor, &worktree.CleanupRequest{}, preview.Digest)
	if err != nil || len(orphans.Kept) != 1 || git.Open(checkout.Dir) == nil {
		t.Errorf("Execute() = %+v, %v; expected 1 kept branch with its worktree", orphans, err)
	}
}
