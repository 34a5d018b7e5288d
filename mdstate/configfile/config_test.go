package configfile

import (
	"slices"
	"testing"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Version 4 of the YAML library rejects this form, which stored files may have.
func TestCommentDirectlyAfterYAMLValue(t *testing.T) {
	config := Parse(mdstate.ConfigFile, []byte("---\ntest: [make]# all\nsetup: \"npm ci\"# once\n---\n"))
	if len(config.Problems) > 0 || !slices.Equal(config.Test, markdown.StringList{"make"}) ||
		!slices.Equal(config.Setup, markdown.StringList{"npm ci"}) {
		t.Errorf("got test %q, setup %q, problems %v", config.Test, config.Setup, config.Problems)
	}
}
