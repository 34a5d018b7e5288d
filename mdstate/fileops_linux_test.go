package mdstate

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceKeepsSaveMadeJustBeforeRename(t *testing.T) {
	saves := map[string]func(path string) error{
		"in place": func(path string) error { return os.WriteFile(path, []byte("saved"), 0o666) },
		"by rename": func(path string) error {
			return errors.Join(os.WriteFile(path+"~", []byte("saved"), 0o666), os.Rename(path+"~", path))
		},
	}
	for name, saveFile := range saves {
		path, temp := filepath.Join(t.TempDir(), "plan"), filepath.Join(t.TempDir(), "temp")
		err := errors.Join(os.WriteFile(path, []byte("teddy's"), 0o666), os.WriteFile(temp, []byte("old"), 0o666))
		if err != nil {
			t.Fatal(err)
		}
		if err := exchangeFiles(path, temp); err != nil {
			t.Skip("this file system cannot exchange files: ", err)
		}
		err = replaceIfUnchanged(temp, path, func(checkedPath string) bool {
			content, _ := os.ReadFile(checkedPath)
			return string(content) == "old" && saveFile(path) == nil
		})
		if content, _ := os.ReadFile(path); !errors.Is(err, errConcurrentModification) || string(content) != "saved" {
			t.Errorf("%s: got %q, %v", name, content, err)
		}
	}
}

func TestUpdateWaitsForSaveInProgress(t *testing.T) {
	store := Store{Root: t.TempDir()}
	editor, err := os.Create(store.Abs("plan.md"))
	if err != nil {
		t.Fatal(err)
	}
	defer editor.Close()
	if !IsOpenForWriting(editor.Name()) {
		t.Skip("this file system does not support leases")
	}
	callCount := 0
	err = store.Update("plan.md", func(src []byte) ([]byte, error) {
		if callCount++; callCount == 2 {
			_, _ = editor.WriteString("saved")
			editor.Close()
		}
		return append(src, ", stamped"...), nil
	})
	if content, _ := store.Read("plan.md"); err != nil || string(content) != "saved, stamped" {
		t.Errorf("got %q, %v", content, err)
	}
}
