package importer

import (
	"context"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// isPrivate reports whether git ignores the source files but not their targets. If .teddy is already tracked, ignoring
// it has no effect, so the import is refused.
func (im *Import) isPrivate(ctx context.Context) (bool, error) {
	p := im.project
	if p.Repo == nil {
		return false, nil
	}
	isTracked := func(dir string) bool {
		files, _ := p.Repo.Run(ctx, "ls-files", "--", p.RepoPath(dir))
		return files != ""
	}
	if ignored, err := p.Repo.IsIgnored(
		ctx,
		p.RepoPath(im.Files[0].From),
	); err != nil || !ignored ||
		isTracked(im.tool.Dir) {
		return false, err
	}
	if ignored, err := p.Repo.IsIgnored(ctx, p.RepoPath(im.Files[0].To)); err != nil || ignored {
		return false, err
	}
	if isTracked(mdstate.Dir) {
		return false, phases.Refuse(markdown.SourceLocation{}, phases.CodePrivateSource,
			"git ignores %s but tracks %s, so the import would publish private files; "+
				"stop ignoring %[1]s, or stop tracking %[2]s", im.tool.Dir, mdstate.Dir).
			WithNext(phases.ShellAction("git check-ignore -v %s", im.tool.Dir))
	}
	return true, nil
}
