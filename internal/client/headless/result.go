package headless

import (
	"bytes"
	"encoding/json"
)

// resultSearchBytes is the number of bytes at the end of a message that are searched for the result block.
const resultSearchBytes = 256 << 10

type resultBlock struct {
	Summary         *string        `json:"summary"`
	FilesModified   []modifiedFile `json:"files_modified"`
	NeedsUserInput  *bool          `json:"needs_user_input"`
	UserInputReason string         `json:"user_input_reason"`
}

// modifiedFile decodes {"path": …} or a plain path string; models write both.
type modifiedFile struct{ path string }

func (f *modifiedFile) UnmarshalJSON(data []byte) error {
	if entry, _, ok := decodeLeadingObject[struct{ Path string }](data); ok {
		f.path = entry.Path
	} else if json.Unmarshal(data, &f.path) != nil {
		f.path = ""
	}
	return nil
}

// ReadResult returns the last result block in text: a JSON object that starts a
// line, fenced or not, and has summary, files_modified or needs_user_input.
func ReadResult(text string) Result {
	var result Result
	var unindented []byte
	for line := range bytes.Lines([]byte(text[max(len(text)-resultSearchBytes, 0):])) {
		unindented = append(unindented, bytes.TrimLeft(line, " \t")...)
	}
	for block := range decodeObjects[resultBlock](unindented) {
		if block.Summary != nil || block.FilesModified != nil || block.NeedsUserInput != nil {
			result = block.toResult()
		}
	}
	return result
}

func (b resultBlock) toResult() Result {
	result := Result{
		NeedsUserInput:  b.NeedsUserInput != nil && *b.NeedsUserInput,
		UserInputReason: b.UserInputReason,
	}
	if b.Summary != nil {
		result.Summary = *b.Summary
	}
	for _, file := range b.FilesModified {
		if file.path != "" {
			result.FilesModified = append(result.FilesModified, file.path)
		}
	}
	return result
}
