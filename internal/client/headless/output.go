package headless

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// decodeObjects yields each JSON object that starts a line of output, including multi-line objects. It skips other text
// and truncated objects.
func decodeObjects[T any](output []byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		for len(output) > 0 {
			if value, size, ok := decodeLeadingObject[T](output); ok {
				if !yield(value) {
					return
				}
				output = output[size:]
			}
			_, output, _ = bytes.Cut(output, []byte("\n"))
		}
	}
}

// decodeLeadingObject decodes the JSON object at the start of text. A field with an unexpected type is left empty,
// because clients reuse a key with different types in different events.
func decodeLeadingObject[T any](text []byte) (value T, size int, ok bool) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return value, 0, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&value)
	_, isTypeError := errors.AsType[*json.UnmarshalTypeError](err)
	return value, int(decoder.InputOffset()), err == nil || isTypeError
}

// extractErrorMessage returns stderr from its last line that starts with "Error", or else its last line.
func extractErrorMessage(stderr []byte) string {
	text := "\n" + strings.TrimSpace(ansi.Strip(string(stderr)))
	start := strings.LastIndex(text, "\nError")
	if start < 0 {
		start = strings.LastIndex(text, "\n")
	}
	return text[start+1:]
}
