package checkbox

import (
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/phases/project"
)

// gitVersions holds the versions of a Progress list in git.
type gitVersions struct {
	lists     []markdown.Checklist // in HEAD and in the index
	committed bool                 // some commit holds exactly the file's text
}

// IsFromGit reports whether git holds a line as it is written. Such a line came with a clone, a pull
// or a checkout, and requests nothing. The index counts because a pull or merge writes it before
// HEAD, and older commits because `git restore` writes neither.
func (l *List) IsFromGit(ctx context.Context, p *project.Project, line Line) (bool, error) {
	if p.Repo == nil {
		return false, nil
	}
	if l.gitVersions == nil {
		versions, err := p.Repo.ReadFileVersions(ctx, p.RepoPath(l.Doc.Path), l.Doc.Src)
		if err != nil {
			return false, err
		}
		l.gitVersions = &gitVersions{
			[]markdown.Checklist{l.parse(versions.Head), l.parse(versions.Index)},
			versions.Committed,
		}
	}
	return l.gitVersions.committed || slices.ContainsFunc(l.gitVersions.lists, func(list markdown.Checklist) bool {
		entry, found := list.Entry(line.Written.Key)
		return found && IsSameRequest(entry, line.Written)
	}), nil
}
