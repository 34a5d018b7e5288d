package install

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"teddy/internal/client"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// formatPOSIXCommand wraps call for sh. Like the two forms below, it exits 0 if teddy is not installed.
func formatPOSIXCommand(call string) string { return "command -v teddy >/dev/null || exit 0; " + call }

// formatPortableCommand wraps call for both UsesPowerShell and sh. Without teddy it prints "not found" on stderr.
func formatPortableCommand(call string) string { return call + "; exit 0" }

func formatPowerShellCommand(call string) string {
	return "if (Get-Command teddy -ErrorAction SilentlyContinue) { " + call + " }"
}

// formatHookEntry returns the JSON value that registers hook.
func formatHookEntry(agentClient client.Client, hook client.Hook) string {
	call := agentClient.FormatHookCommand(hook.Event)
	command, windows := formatPOSIXCommand(call), ""
	if agentClient.UsesPowerShell && runtime.GOOS == "windows" {
		command = formatPortableCommand(call)
	}
	if agentClient.WindowsKey != "" {
		windows = fmt.Sprintf(`%q:%q,`, agentClient.WindowsKey, formatPowerShellCommand(call))
	}
	switch agentClient.Format {
	case client.FormatCommandList:
		return fmt.Sprintf(`{"command":%q,"timeout":%d}`, command, agentClient.Timeout)
	case client.FormatPerShell:
		return fmt.Sprintf(`{"type":"command","bash":%q,%s"timeoutSec":%d}`, command, windows, agentClient.Timeout)
	case client.FormatTriggerList:
		return fmt.Sprintf(`{"name":"teddy-%s","trigger":%q,"action":{"type":"command","command":%q},"timeout":%d}`,
			hook.Event, hook.Name, command, agentClient.Timeout)
	}
	return fmt.Sprintf(`{"hooks":[{"type":"command","command":%q,%s"timeout":%d}]}`, command, windows, agentClient.Timeout)
}

// settingsDocument is a file that registers a client's hooks.
type settingsDocument struct {
	*jsonc
	client   client.Client
	file     string
	original originalState
	isNew    bool // the file is new, or was blank
}

// originalState records what unregister needs to restore a file and cannot infer from its text. It maps the JSON
// pointer of each originally empty container to its inner text, and also holds the keys below.
type originalState map[string]string

const (
	wasBlankKey     = "blank" // the file existed, and held only this whitespace
	hadVersionKey   = "had version"
	addedVersionKey = "lacked version"
)

// openSettings reads a file; src is nil if there is none.
func openSettings(client client.Client, file string, src []byte, original originalState) (*settingsDocument, error) {
	s := &settingsDocument{client: client, file: file, original: original}
	text := string(src)
	if s.isNew = strings.Trim(text, whitespace+byteOrderMark) == ""; s.isNew {
		if src != nil {
			original[wasBlankKey] = text
		}
		if text = "{}\n"; strings.Contains(original[wasBlankKey], "\r\n") {
			text = "{}\r\n"
		}
	}
	var err error
	if s.jsonc, err = parseJSONC(text); err == nil {
		return s, s.requireKind(nil, '{')
	}
	location, reason := markdown.StartOfFile(file), err.Error()
	if _, scanErr := fmt.Sscanf(reason, "hujson: line %d, column %d:", &location.Line, &location.Col); scanErr == nil {
		reason = strings.SplitN(reason, ": ", 3)[2]
	}
	if strings.Contains(text, "\x00") {
		reason = "it holds NUL bytes, as UTF-16 does; save it as UTF-8"
	}
	return nil, s.newRefusal(location, "this is not JSON (%s)", reason)
}

func (s *settingsDocument) newRefusal(location markdown.SourceLocation, format string, args ...any) error {
	return phases.Refuse(location, phases.CodeBadSettings, "%s, so teddy changed nothing; repair it first",
		fmt.Sprintf(format, args...))
}

// requireKind returns a refusal if the value at pointer exists and is not of kind.
func (s *settingsDocument) requireKind(pointer jsonPointer, kind hujson.Kind) error {
	v := s.findValue(pointer)
	if v == nil || v.Value.Kind() == kind {
		return nil
	}
	location := (&markdown.Doc{Path: s.file, Src: []byte(s.src)}).Locate(v.StartOffset)
	expected := map[hujson.Kind]string{'{': "an object", '[': "an array"}[kind]
	return s.newRefusal(location, "%s expects %s here", s.client.Title, expected)
}

// hookListPointer returns the pointer to the array that holds the entries of hook.
func (s *settingsDocument) hookListPointer(hook client.Hook) jsonPointer {
	switch {
	case s.client.Format == client.FormatTriggerList:
		return jsonPointer{"hooks"}
	case slices.Contains(s.client.OverridingFiles, s.file) && s.findValue(jsonPointer{"hooks"}) == nil:
		return jsonPointer{hook.Name} // the file has the events as its top-level keys
	}
	return jsonPointer{"hooks", hook.Name}
}

// handler is a registered command.
type handler struct {
	pointer jsonPointer
	command string
}

func (s *settingsDocument) listHandlers(hook client.Hook) []handler {
	var found []handler
	list := s.hookListPointer(hook)
	add := func(pointer jsonPointer, key ...string) {
		found = append(found, handler{pointer, getString(s.findValue(pointer.join(key...)))})
	}
	for _, item := range listItems(s.findValue(list)) {
		switch pointer := list.join(item.key); s.client.Format {
		case client.FormatMatcherGroups:
			for _, inner := range listItems(s.findValue(pointer.join("hooks"))) {
				add(pointer.join("hooks", inner.key), "command")
			}
		case client.FormatPerShell:
			add(pointer, "bash")
		case client.FormatTriggerList:
			add(pointer, "action", "command")
		default:
			add(pointer, "command")
		}
	}
	return found
}

// listMissingHooks lists the hooks for which no command calls teddy. A user-written command that calls teddy
// counts.
func (s *settingsDocument) listMissingHooks() []client.Hook {
	return slices.DeleteFunc(slices.Clone(s.client.Hooks), func(hook client.Hook) bool {
		return slices.ContainsFunc(s.listHandlers(hook), func(h handler) bool {
			return strings.Contains(h.command, "teddy") &&
				strings.Contains(h.command, strings.TrimPrefix(s.client.FormatHookCommand(hook.Event), "teddy"))
		})
	})
}

// register adds the missing hooks.
func (s *settingsDocument) register() error {
	add := func(pointer jsonPointer, key, value string) error {
		if container := s.findValue(pointer); !s.isNew && len(listItems(container)) == 0 {
			s.original[pointer.String()] = s.innerText(container)
		}
		return s.appendItem(pointer, key, value)
	}
	missing := s.listMissingHooks()
	if len(missing) > 0 && s.client.SchemaVersion != "" && s.findValue(jsonPointer{"version"}) == nil {
		if !s.isNew { // in a file that teddy created, "version" stays until the last hook is removed
			s.original[addedVersionKey] = ""
		}
		if err := add(nil, "version", s.client.SchemaVersion); err != nil {
			return err
		}
	} else if len(missing) == len(s.client.Hooks) && s.client.SchemaVersion != "" {
		s.original[hadVersionKey] = ""
	}
	for _, hook := range missing {
		pointer, key, value := s.hookListPointer(hook), "", formatHookEntry(s.client, hook)
		if err := cmp.Or(s.requireKind(pointer[:len(pointer)-1], '{'), s.requireKind(pointer, '[')); err != nil {
			return err
		}
		for ; s.findValue(pointer) == nil; pointer, key = pointer[:len(pointer)-1], pointer[len(pointer)-1] {
			if key == "" {
				value = "[" + value + "]"
			} else {
				value = "{" + strconv.Quote(key) + ":" + value + "}"
			}
		}
		if err := add(pointer, key, value); err != nil {
			return err
		}
	}
	return nil
}

// unregister removes the commands that register wrote, and returns the new content of the file: nil if teddy
// created the file and nothing else is in it.
func (s *settingsDocument) unregister() ([]byte, error) {
	start := s.String()
	for _, hook := range slices.Backward(s.client.Hooks) {
		call := s.client.FormatHookCommand(hook.Event)
		for _, h := range slices.Backward(s.listHandlers(hook)) {
			if h.command != formatPOSIXCommand(call) && h.command != formatPortableCommand(call) {
				continue
			}
			group := h.pointer[:len(h.pointer)-1]
			if s.client.Format == client.FormatMatcherGroups && len(listItems(s.findValue(group))) == 1 {
				h.pointer = group[:len(group)-1]
			}
			if err := s.pruneItem(h.pointer); err != nil {
				return nil, err
			}
		}
	}
	if s.String() == start {
		return []byte(start), nil
	}
	_, added := s.original[addedVersionKey]
	_, had := s.original[hadVersionKey]
	// Without a record, as in another clone, assume that teddy added "version" if it is the only key.
	if s.client.SchemaVersion != "" && s.findValue(jsonPointer{"version"}) != nil &&
		(added || !had && len(listItems(&s.root)) == 1) {
		if err := s.pruneItem(jsonPointer{"version"}); err != nil {
			return nil, err
		}
	}
	if _, existed := s.original[jsonPointer(nil).String()]; existed || strings.Trim(s.src, whitespace+"{}") != "" {
		return []byte(s.String()), nil
	}
	if blank, wasBlank := s.original[wasBlankKey]; wasBlank {
		return []byte(blank), nil
	}
	return nil, nil
}

// pruneItem removes the item at pointer, then each ancestor container that teddy created and that is now empty.
func (s *settingsDocument) pruneItem(pointer jsonPointer) error {
	for {
		if err := s.removeItem(pointer); err != nil {
			return err
		}
		pointer = pointer[:len(pointer)-1]
		container := s.findValue(pointer)
		if len(listItems(container)) > 0 {
			return nil
		}
		if innerText, existed := s.original[pointer.String()]; existed {
			return s.restoreInnerText(pointer, innerText)
		}
		if len(pointer) == 0 || strings.Trim(s.innerText(container), whitespace) != "" {
			return nil
		}
	}
}
