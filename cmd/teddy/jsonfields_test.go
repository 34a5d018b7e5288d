package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// jsonFields maps the JSON Pointer of each scalar in a document to its text.
// The key "POINTER/length" holds the length of the array at POINTER.
type jsonFields map[string]string

// parseJSONFields flattens document, which must hold at least one JSON value.
func parseJSONFields(document string) (jsonFields, error) {
	fields := jsonFields{}
	decoder := jsontext.NewDecoder(strings.NewReader(document))
	for {
		containerKind, tokenCount := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) && len(fields) > 0 {
			return fields, nil
		} else if err != nil {
			return nil, fmt.Errorf("parse JSON document %q: %w", document, err)
		}
		pointer := string(decoder.StackPointer())
		switch token.Kind() {
		case '{', '}', '[':
		case ']':
			fields[pointer+"/length"] = strconv.FormatInt(tokenCount, 10)
		default:
			if isObjectKey := containerKind == '{' && tokenCount%2 == 0; !isObjectKey {
				fields[pointer] = token.String()
			}
		}
	}
}

// compareFields returns an error that lists each field of expected that has another value in actual.
// An absent field equals the empty string.
func compareFields(expected, actual jsonFields) error {
	var mismatches []error
	for _, pointer := range slices.Sorted(maps.Keys(expected)) {
		if actual[pointer] != expected[pointer] {
			mismatches = append(mismatches, fmt.Errorf("%s is %q, expected %q", pointer, actual[pointer], expected[pointer]))
		}
	}
	return errors.Join(mismatches...)
}
