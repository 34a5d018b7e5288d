// Package jsoncodec holds the JSON options of everything that teddy prints or stores.
package jsoncodec

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
)

// defaultOptions sort map keys, and accept the invalid UTF-8 that a path or a command's output may contain.
func defaultOptions() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true))
}

// Marshal encodes a value on one line. A nil slice is [], and a nil map is {}.
func Marshal[Value any](value Value, extraOptions ...json.Options) ([]byte, error) {
	return json.Marshal(value, defaultOptions(), json.JoinOptions(extraOptions...))
}

// Unmarshal decodes text into a value.
func Unmarshal[Value any](text []byte, value *Value) error {
	return json.Unmarshal(text, value, defaultOptions())
}

// ReadFile decodes a file into a value, and reports false if the file does not exist.
func ReadFile[Value any](path string, value *Value) (found bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, Unmarshal(text, value)
}

// Format encodes a string or a list of strings, which cannot fail.
func Format[Value string | []string](value Value) string {
	text, _ := Marshal(value)
	return string(text)
}
