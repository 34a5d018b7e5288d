package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
)

type toolKind int

const (
	otherTool toolKind = iota
	editTool
	shellTool
	readTool
	skillTool // loads a skill
	spawnTool
	mcpTool // one of teddy's own MCP tools
)

// toolCall is a tool call with its name and argument names normalised across clients.
type toolCall struct {
	kind         toolKind
	name         string
	arguments    toolArguments
	rawArguments json.RawMessage
}

// The clients' tool names after normalizeName, separated and enclosed by spaces.
const (
	editToolNames = " write edit multiedit notebookedit create replace delete insert patch applypatch" +
		" writefile createfile editfile deletefile" +
		" searchreplace strreplace strreplaceeditor strreplacebasededittool fswrite fsappend" +
		" replacestringinfile multireplacestringinfile inserteditintofile "
	shellToolNames = " bash shell execute powershell runshellcommand execcommand shellcommand" +
		" executebash executepwsh runinterminal "
	readToolNames  = " read view readfile fsread "
	skillToolNames = " skill activateskill "
	spawnToolNames = " agent task invokeagent spawnagent "
)

// normalizeName maps file_path, filePath and FilePath to the same name.
func normalizeName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func (p payload) parseToolCall() toolCall {
	t := toolCall{name: normalizeName(cmp.Or(p.ToolName, p.CamelToolName, p.Input.Tool, p.Event.ToolName))}
	if p.EventName == "beforeShellExecution" {
		return toolCall{kind: shellTool, arguments: toolArguments{"command": json.RawMessage(jsoncodec.Format(p.Command))}}
	}
	isNamedIn := func(names string) bool { return t.name != "" && strings.Contains(names, " "+t.name+" ") }
	switch {
	case isNamedIn(editToolNames):
		t.kind = editTool
	case isNamedIn(shellToolNames):
		t.kind = shellTool
	case isNamedIn(readToolNames):
		t.kind = readTool
	case isNamedIn(skillToolNames):
		t.kind = skillTool
	case isNamedIn(spawnToolNames):
		t.kind = spawnTool
	case strings.Contains(t.name, "teddy"):
		t.kind = mcpTool
	default:
		return t
	}
	for _, raw := range []json.RawMessage{p.ToolInput, p.ToolArgs, p.Output.Args, p.Event.Input} {
		if raw != nil {
			t.rawArguments, t.arguments = raw, parseArguments(raw)
		}
	}
	if t.kind == editTool && t.arguments.getString("command") == "view" {
		t.kind = readTool
	}
	return t
}

// toolArguments holds the arguments of a tool call by normalised name.
type toolArguments map[string]json.RawMessage

// parseArguments accepts a JSON object, a string that contains a JSON object, or a string that contains a patch.
func parseArguments(raw json.RawMessage) toolArguments {
	var fields map[string]json.RawMessage
	var text string
	if json.Unmarshal(raw, &fields) != nil && json.Unmarshal(raw, &text) == nil &&
		json.Unmarshal([]byte(text), &fields) != nil {
		return toolArguments{"patch": raw}
	}
	args := toolArguments{}
	for name, value := range fields {
		args[normalizeName(name)] = value
	}
	return args
}

// lookupString returns the first of the named arguments that is a string.
func (a toolArguments) lookupString(names ...string) (string, bool) {
	for _, name := range names {
		var text string
		if value := a[name]; len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
			return text, true
		}
	}
	return "", false
}

func (a toolArguments) getString(names ...string) string {
	text, _ := a.lookupString(names...)
	return text
}

func (a toolArguments) path() string {
	return a.getString("filepath", "path", "notebookpath", "targetfile", "absolutepath")
}

// parseEdits returns the edits that a call of an edit tool requests.
func (t toolCall) parseEdits() []edit {
	if patch := t.arguments.getString("patch", "patchtext", "input", "command"); strings.Contains(patch, patchStart) {
		return parsePatch(patch)
	}
	var parts []json.RawMessage
	for _, name := range []string{"edits", "replacements", "changes"} {
		_ = json.Unmarshal(t.arguments[name], &parts)
	}
	var edits []edit
	for _, part := range parts {
		args := parseArguments(part)
		e := parseEdit(args, cmp.Or(args.path(), t.arguments.path()))
		if index := slices.IndexFunc(edits, func(other edit) bool { return other.path == e.path }); index >= 0 {
			edits[index].replacements = append(edits[index].replacements, e.replacements...)
		} else {
			edits = append(edits, e)
		}
	}
	if len(edits) == 0 {
		e := parseEdit(t.arguments, t.arguments.path())
		e.isRemoval = strings.HasPrefix(t.name, "delete")
		if t.name == "fsappend" || t.arguments.getString("command") == "append" {
			e.replacements, e.fullText = []replacement{{newText: t.arguments.getString("text", "newstr")}}, nil
		}
		edits = []edit{e}
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return e.path == "" })
}

func parseEdit(args toolArguments, path string) edit {
	if newText, ok := args.lookupString("newstring", "newstr", "newtext", "inserttext"); ok {
		replaceAll := string(args["replaceall"]) == "true" || string(args["allowmultiple"]) == "true"
		oldText := args.getString("oldstring", "oldstr", "oldtext", "originaltext")
		return edit{path: path, replacements: []replacement{{oldText, newText, replaceAll}}}
	}
	if fullText, ok := args.lookupString("content", "contents", "filetext", "filecontent", "text"); ok {
		return edit{path: path, fullText: &fullText}
	}
	return edit{path: path}
}
