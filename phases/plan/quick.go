package plan

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/verify"
)

const verifiedByPrefix = "Verified by: "

// QuickFix is the result of a QuickRequest.
type QuickFix struct {
	Title  string   `json:"title"`
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	// ExcludedFiles are changed files that were present during the check, but are not committed
	ExcludedFiles    []string `json:"left_out,omitempty"`
	AlreadyCommitted bool     `json:"already,omitzero"`

	config    *configfile.Config
	repoPaths []string
}

// QuickRequest checks the uncommitted change, commits it and logs one line. The change is the staged files or, if none
// is staged, every changed file except teddy's own files and secrets.
type QuickRequest struct {
	Title, Verify  string
	InstalledFiles []string // the files of `teddy install`, which count as teddy's own while git does not track them
}

// Describe implements service.Request.
func (r QuickRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpQuick.Action(r.Title).WithFlag("verify", r.Verify), markdown.StartOfFile(mdstate.StateFile)
}

// Preview implements service.Request.
func (r QuickRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[*QuickFix], err error) {
	p, location := call.Project(), markdown.StartOfFile(mdstate.StateFile)
	fix := &QuickFix{Title: markdown.ToSingleLine(r.Title)}
	if fix.Title == "" || strings.TrimSpace(r.Verify) == "" {
		return preview, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage, "a quick fix needs a title and a check").
			WithNext(phases.OpQuick.Action().WithPlaceholder("", `"TITLE"`).WithPlaceholder("verify", `"COMMAND"`))
	}
	if err := p.RequireRepo(); err != nil {
		return preview, err
	}
	if active, err := store.ActivePlan(ctx, p); err != nil {
		return preview, err
	} else if active != nil {
		return preview, phases.Refuse(active.LocateEntry(planfile.AppliedKey), phases.CodeLoopOpen,
			"plan %s is %s, and a quick fix would bypass its gates", active.ID, active.State).
			WithNext(status.NextAction(ctx, p, active))
	}
	if err := gate.RequireUserBranch(ctx, p, location); err != nil {
		return preview, err
	}
	if fix.config, err = p.LoadConfig(); err != nil {
		return preview, err
	}
	if fix.repoPaths, err = fix.selectChangedPaths(ctx, p, fix.config, r.InstalledFiles); err != nil {
		return preview, err
	}
	for _, path := range fix.repoPaths {
		fix.Files = append(fix.Files, p.ProjectPath(path))
	}
	if len(fix.Files) == 0 {
		last, _ := p.Repo.Log(ctx, "--no-walk", "--fixed-strings", "--grep="+verifiedByPrefix+markdown.ToSingleLine(r.Verify),
			"HEAD")
		if len(last) != 1 || last[0].Subject != fix.Title {
			return preview, phases.Refuse(location, phases.CodeNoChange, "there is no change to commit; make the fix first").
				WithNext(phases.ShellAction("git status"))
		}
		fix.Commit, fix.AlreadyCommitted = git.AbbreviateHash(last[0].ID), true
	}
	return service.Preview[*QuickFix]{Details: fix}, nil
}

// Execute implements service.Request.
func (r QuickRequest) Execute(ctx context.Context, call service.Call) (*QuickFix, error) {
	preview, err := r.Preview(ctx, call)
	if err != nil {
		return nil, err
	}
	p, fix := call.Project(), preview.Details
	if fix.AlreadyCommitted {
		return fix, fix.appendToLog(ctx, p, r.Verify) // an earlier run may have crashed between the commit and the log
	}
	result, err := verify.Run(ctx, p, verify.Command{
		Script:   r.Verify,
		Dir:      p.Root,
		Timeout:  fix.config.Timeout,
		LogFile:  "runs/quick.log",
		Progress: project.Event{Text: "checking"},
	})
	if err != nil {
		return nil, err
	} else if !result.OK() {
		retry, _ := r.Describe()
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeCheckFailed,
			"`%s` %s, so nothing was committed", r.Verify, result.FailureReason()).
			WithOutput(result.Tail).
			WithNext(retry)
	}
	return fix, commitFix(ctx, p, fix, r.Verify, fix.repoPaths)
}

func (fix *QuickFix) selectChangedPaths(
	ctx context.Context,
	p *project.Project,
	config *configfile.Config,
	installed []string,
) ([]string, error) {
	if command := p.Repo.OperationInProgress(); command != "" {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeUnmerged, "a git %s is unfinished", command).
			WithNext(phases.ShellAction("git %s --continue", command))
	}
	changes, err := p.Repo.Status(ctx)
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		file := p.ProjectPath(c.Path)
		isOutsideProject := strings.HasPrefix(file, "../") || strings.HasSuffix(c.Path, "/")
		isExcluded := c.Status == "?" && (phases.IsSecretPath(config, file) || slices.Contains(installed, file))
		return phases.IsTeddyPath(file) || !c.Staged && (isOutsideProject || isExcluded)
	})
	hasStaged := slices.ContainsFunc(changes, func(c git.Change) bool { return c.Staged })
	var paths []string
	for _, change := range changes {
		switch file := p.ProjectPath(change.Path); {
		case change.Staged && change.Unstaged:
			return nil, phases.Refuse(markdown.StartOfFile(file), phases.CodePartlyStaged,
				"only part of this file is staged, and the check would see all of it").
				WithNext(phases.ShellAction("git add -- %s", shell.Quote(file)))
		case change.Status == "A" && phases.IsSecretPath(config, file):
			return nil, phases.Refuse(markdown.StartOfFile(file), phases.CodeSecret,
				"this file is staged, and its name matches a secret file pattern").
				WithNext(phases.ShellAction("git restore --staged -- %s", shell.Quote(file)))
		case hasStaged && !change.Staged:
			fix.ExcludedFiles = append(fix.ExcludedFiles, file)
		default:
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

func commitFix(ctx context.Context, p *project.Project, fix *QuickFix, checkCommand string, paths []string) error {
	err := p.Repo.CommitPaths(ctx, fix.Title+"\n\n"+verifiedByPrefix+markdown.ToSingleLine(checkCommand), paths)
	if err != nil {
		return err
	}
	head, err := p.Repo.Head(ctx)
	if err != nil {
		return err
	}
	fix.Commit = git.AbbreviateHash(head)
	return fix.appendToLog(ctx, p, checkCommand)
}

func (fix *QuickFix) appendToLog(ctx context.Context, p *project.Project, checkCommand string) error {
	if p.IsTicketWorktree() || !p.Exists(mdstate.StateFile) { // the commit message is the only log in those cases
		return nil
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if state, err := p.Read(mdstate.StateFile); err != nil || bytes.Contains(state, []byte(fix.Commit)) {
		return err
	}
	text := fix.Title + ": " + markdown.FormatCodeSpan(checkCommand) + " passed at `" + fix.Commit + "`"
	if len(fix.ExcludedFiles) > 0 {
		text += " with uncommitted changes beside it"
		p.Warn(
			"the check also saw these, which are not staged and stay uncommitted: %s",
			phases.JoinTruncated(fix.ExcludedFiles),
		)
	}
	return addNote(p, &statefile.Note{Kind: statefile.QuickFix, Text: text, Date: p.Now().UTC().Format(time.DateOnly)})
}
