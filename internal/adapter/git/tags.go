package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Tags are read with go-git. It supports neither reftable nor SHA-256, and misses some packs, so any error falls back
// to the git CLI.

// TaggedCommit is a tag and the commit that it points to.
type TaggedCommit struct {
	Tag     string    `json:"tag"` // without refs/tags/
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"` // the committer date
}

// ListTags returns the tags whose names start with a prefix, sorted by name.
func (r *Repo) ListTags(ctx context.Context, prefix string) ([]TaggedCommit, error) {
	tags, err := r.listTagsInProcess(prefix)
	if err != nil {
		tags, err = r.listTagsWithGit(ctx, prefix)
	}
	slices.SortFunc(tags, func(a, b TaggedCommit) int { return strings.Compare(a.Tag, b.Tag) })
	return tags, err
}

// ResolveTag returns the commit that a tag points to. It reports false if there is no such tag.
func (r *Repo) ResolveTag(ctx context.Context, name string) (TaggedCommit, bool, error) {
	if storage, err := r.openStorage(); err == nil {
		if ref, err := storage.Reference(plumbing.NewTagReferenceName(name)); err == nil {
			if tag, err := readTaggedCommit(storage, ref); err == nil {
				return tag, true, nil
			}
		}
	}
	tags, err := r.listTagsWithGit(ctx, name)
	if index := slices.IndexFunc(tags, func(tag TaggedCommit) bool { return tag.Tag == name }); index >= 0 {
		return tags[index], true, nil
	}
	return TaggedCommit{}, false, err
}

func (r *Repo) openStorage() (*filesystem.Storage, error) {
	if r.usesReftable() {
		return nil, errNeedsGitCLI
	}
	return filesystem.NewStorage(osfs.New(r.CommonDir), cache.NewObjectLRUDefault()), nil
}

func (r *Repo) listTagsInProcess(prefix string) (tags []TaggedCommit, err error) {
	storage, err := r.openStorage()
	if err != nil {
		return nil, err
	}
	refs, err := storage.IterReferences()
	if err != nil {
		return nil, err
	}
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		if !strings.HasPrefix(ref.Name().String(), TagRefPrefix+prefix) {
			return nil
		}
		tag, err := readTaggedCommit(storage, ref)
		tags = append(tags, tag)
		return err
	})
	return tags, err
}

func readTaggedCommit(storage *filesystem.Storage, ref *plumbing.Reference) (TaggedCommit, error) {
	commit, err := object.GetCommit(storage, ref.Hash())
	if err != nil {
		return TaggedCommit{}, err
	}
	paragraph, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n\n")
	return TaggedCommit{
		Tag: strings.TrimPrefix(ref.Name().String(), TagRefPrefix), Commit: commit.Hash.String(),
		Subject: strings.ReplaceAll(paragraph, "\n", " "), Time: commit.Committer.When.UTC(),
	}, nil
}

func (r *Repo) listTagsWithGit(ctx context.Context, prefix string) ([]TaggedCommit, error) {
	const fields = "%(objectname) %(committerdate:unix) %(subject)"
	peeled := strings.ReplaceAll(fields, "%(", "%(*")
	format := "--format=%(refname) %(if)%(*objectname)%(then)" + peeled + "%(else)" + fields + "%(end)"
	out, err := r.Run(ctx, "for-each-ref", format, TagRefPrefix+prefix+"*", TagRefPrefix+prefix+"*/**")
	var tags []TaggedCommit
	for line := range strings.Lines(out) {
		if values := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4); len(values) == 4 {
			seconds, _ := strconv.ParseInt(values[2], 10, 64)
			tags = append(
				tags,
				TaggedCommit{strings.TrimPrefix(values[0], TagRefPrefix), values[1], values[3], time.Unix(seconds, 0).UTC()},
			)
		}
	}
	return tags, err
}

// FindAvailableTagName returns the first of name, name-2, name-3… that is unused or already points to commit, so that a
// safety tag is never moved.
func (r *Repo) FindAvailableTagName(ctx context.Context, name, commit string) (string, error) {
	for n, tag := 2, name; ; n, tag = n+1, fmt.Sprintf("%s-%d", name, n) {
		if target, err := r.ResolveRef(ctx, TagRefPrefix+tag); err != nil || target == "" || target == commit {
			return tag, err
		}
	}
}

// CreateUniqueTag tags commit with the first available name of name, name-2, name-3…, and returns that name.
func (r *Repo) CreateUniqueTag(ctx context.Context, name, commit string) (string, error) {
	tag, err := r.FindAvailableTagName(ctx, name, commit)
	if err != nil {
		return "", err
	}
	if target, err := r.ResolveRef(ctx, TagRefPrefix+tag); err != nil || target == commit {
		return tag, err
	}
	return tag, r.CreateRef(ctx, TagRefPrefix+tag, commit)
}
