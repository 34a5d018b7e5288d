package mdstate

import (
	"fmt"
	"maps"
	"slices"
)

// Setting is a name and a value that a person is shown for approval.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Settings is a list of settings to approve.
type Settings []Setting

// Add appends a Setting for each value that is not empty.
func (s *Settings) Add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*s = append(*s, Setting{name, value})
		}
	}
}

// AddMap appends a Setting for each key, in order.
func (s *Settings) AddMap(name string, values map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.Add(name, key+"="+values[key])
	}
}

// Digest identifies the settings. It is empty when there are none.
func (s Settings) Digest() string {
	if len(s) == 0 {
		return ""
	}
	return ComputeDigest(fmt.Sprintf("%q", []Setting(s)))
}
