package git

import (
	"context"
	"slices"
	"strings"
)

// The prefixes of branch and tag refs.
const (
	BranchRefPrefix = "refs/heads/"
	TagRefPrefix    = "refs/tags/"
)

// ResolveRevision returns the object that any revision names, or "" if it names none.
func (r *Repo) ResolveRevision(ctx context.Context, revision string) (string, error) {
	id, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
	if hasExitCode(err, 1) {
		return "", nil
	}
	return id, err
}

// Head returns the commit that is checked out, or "" before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) { return r.ResolveRef(ctx, "HEAD") }

func (r *Repo) catBlob(ctx context.Context, revision string) ([]byte, error) {
	content, err := r.runWithLockRetry(ctx, invocation{args: []string{"cat-file", "blob", revision}})
	return []byte(content), err
}

// ReadFile returns the content of path in commit, or nil if commit has no such file.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) ([]byte, error) {
	id, err := r.ResolveRevision(ctx, commit+":"+path)
	if id == "" {
		return nil, err
	}
	return r.catBlob(ctx, id)
}

// WriteBlobRef stores content and points a ref at it.
func (r *Repo) WriteBlobRef(ctx context.Context, name string, content []byte) error {
	id, err := r.runWithStdin(ctx, string(content), "hash-object", "-w", "--stdin", "--no-filters")
	if err != nil {
		return err
	}
	return r.SetRef(ctx, name, id)
}

// SetRef points a ref at an object.
func (r *Repo) SetRef(ctx context.Context, name, id string) error {
	return r.exec(ctx, "update-ref", name, id)
}

// CreateRef is SetRef for a ref that must not exist yet.
func (r *Repo) CreateRef(ctx context.Context, name, id string) error {
	return r.exec(ctx, "update-ref", name, id, "")
}

// DeleteRef removes a ref if it exists.
func (r *Repo) DeleteRef(ctx context.Context, name string) error {
	return r.exec(ctx, "update-ref", "-d", name)
}

// ListRefs returns the objects of the refs that match the patterns, by full name.
func (r *Repo) ListRefs(ctx context.Context, patterns ...string) (map[string]string, error) {
	out, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, patterns...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = id
	}
	return refs, err
}

// ResolveTree returns the tree of a commit.
func (r *Repo) ResolveTree(ctx context.Context, commit string) (string, error) {
	return r.ResolveRevision(ctx, commit+"^{tree}")
}

// ExpandHashes replaces each abbreviated commit hash with the full one. A hash that is
// empty, already full, ambiguous or not in this clone stays as it is.
func (r *Repo) ExpandHashes(ctx context.Context, hashes ...*string) error {
	hashes = slices.DeleteFunc(slices.Clone(hashes), func(hash *string) bool { return *hash == "" || isObjectID(*hash) })
	if len(hashes) == 0 {
		return nil
	}
	var query strings.Builder
	for _, hash := range hashes {
		query.WriteString(*hash + "^{commit}\n")
	}
	out, err := r.runWithStdin(ctx, query.String(), "cat-file", "--batch-check=%(objectname)")
	for i, line := range strings.Split(out, "\n") {
		if i < len(hashes) && isObjectID(line) {
			*hashes[i] = line
		}
	}
	return err
}
