package phases

import (
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
)

// ManagedPaths hold the loop's state. The main checkout's copies take precedence, so no task commits them.
var ManagedPaths = []string{
	mdstate.StateFile,
	mdstate.RoadmapFile,
	mdstate.ConfigFile,
	mdstate.PhasesDir,
	mdstate.RuntimeDir,
	mdstate.TicketsDir,
}

// IsManagedPath reports whether a file is under one of the ManagedPaths.
func IsManagedPath(file string) bool {
	return MatchesPath(mdstate.Dir, file) &&
		slices.ContainsFunc(ManagedPaths, func(managed string) bool { return MatchesPath(managed, file) })
}

// IsTeddyPath reports whether a file is one of teddy's, which UNIFY commits.
func IsTeddyPath(file string) bool {
	return MatchesPath(mdstate.Dir, file) || file == mdstate.WorkflowFile
}

// IsSecretPath reports whether a new file must be excluded from commits unless a task lists it: a file that
// config.Copy matches, or one with the name of an environment file or a private key.
func IsSecretPath(config *configfile.Config, file string) bool {
	name := path.Base(file)
	isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(name))
	return strings.HasPrefix(name, ".env.") && !isSample ||
		slices.Contains([]string{".env", ".envrc", ".pem"}, path.Ext(name)) ||
		slices.Contains([]string{"id_rsa", "id_ecdsa", "id_ed25519"}, name) ||
		slices.ContainsFunc(config.Copy, func(pattern string) bool { return MatchesPath(path.Clean(pattern), file) })
}
