package headless

import (
	"reflect"
	"strings"
	"testing"
)

func TestReadResult(t *testing.T) {
	tests := map[string]struct {
		text     string
		expected Result
	}{
		"no block":        {"All done.\n{not json\n", Result{}},
		"some other JSON": {`{"name":"x"}`, Result{}},
		"one line": {
			"Done.\r\n" + `{"summary":"s","files_modified":[{"path":"a.go","action":"created"}]}` + "\r\n",
			Result{Summary: "s", FilesModified: []string{"a.go"}},
		},
		"fenced, indented": {
			"```json\n  {\n    \"summary\": \"s\",\n    \"files_modified\": [\n      {\"path\": \"a\"},\n\"b\", 3]\n  }\n```\n" +
				"Bye",
			Result{Summary: "s", FilesModified: []string{"a", "b"}},
		},
		"the last wins": {
			`{"summary":"old"}` + "\n" + `{"summary":"new"}` + "\n" + `{"level":"info"}`,
			Result{Summary: "new"},
		},
		"a question": {
			`{"needs_user_input":true,"user_input_reason":"Which port?","extra":1}`,
			Result{NeedsUserInput: true, UserInputReason: "Which port?"},
		},
		"a mistyped field": {`{"files_modified":"none","summary":"s"}`, Result{Summary: "s"}},
		"after a flood":    {strings.Repeat("{\n", 1<<20) + `{"summary":"s"}`, Result{Summary: "s"}},
	}
	for name, test := range tests {
		if got := ReadResult(test.text); !reflect.DeepEqual(got, test.expected) {
			t.Errorf("%s: got %+v, expected %+v", name, got, test.expected)
		}
	}
}
