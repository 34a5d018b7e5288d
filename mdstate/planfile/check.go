package planfile

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"teddy/mdstate/markdown"
)

// CheckKind distinguishes a command that teddy runs from a manual check that a person attests.
type CheckKind string

// The kinds of check.
const (
	CheckCommand CheckKind = "command"
	CheckManual  CheckKind = "manual"
)

// Check is a task's <verify>, or an item of a plan's verification list.
type Check struct {
	Kind   CheckKind `json:"kind"`
	Text   string    `json:"text"`
	Offset int       `json:"-"`

	script *syntax.File // cached if the text was parsed to determine Kind
}

// Script returns the command parsed as a bash script.
func (c Check) Script() (*syntax.File, error) {
	if c.script != nil {
		return c.script, nil
	}
	return parseShell(c.Text)
}

// ReadCheck classifies field as a command or a manual check. Ambiguous text is a manual check.
func ReadCheck(field markdown.LocatedText) Check {
	text := strings.TrimSpace(field.Value)
	command, isMarkedCommand := extractAutomatedCommands(withoutComments(text))
	if !isMarkedCommand {
		command, isMarkedCommand = unquoteCommand(trimCDATA(command))
	}
	if command = decodeXMLEntities(command); command != "" && isMarkedCommand && !isCommandPlaceholder(command) {
		return Check{Kind: CheckCommand, Text: command, Offset: field.Offset}
	} else if script := parseUnambiguousScript(command); script != nil {
		return Check{CheckCommand, command, field.Offset, script}
	}
	return Check{Kind: CheckManual, Text: text, Offset: field.Offset}
}

// trimCDATA trims text and removes an enclosing CDATA section.
func trimCDATA(text string) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "<![CDATA["); ok && strings.HasSuffix(inner, "]]>") {
		return markdown.Dedent(strings.TrimSuffix(inner, "]]>"))
	}
	return text
}

// isCommandPlaceholder reports whether text is a placeholder instead of a command, such as "MISSING — no test yet".
func isCommandPlaceholder(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return markdown.IsInWordList(
		strings.ToLower(strings.Trim(first, "():.,")),
		"missing n/a none manual manually tbd todo skip skipped",
	)
}

// readListedCheck is like ReadCheck, but also accepts the usual form of a verification item: "`npm test` — all tests
// pass".
func readListedCheck(item markdown.LocatedText) Check {
	check := ReadCheck(item)
	before, code, after, _ := markdown.CutCodeSpan(item.Value)
	beforeComment, comment := markdown.CutTrailingComment(strings.ReplaceAll(after, "\u00a0", " "))
	if check.Kind == CheckManual && before == "" && beforeComment == "" && comment != "" {
		if command, expectsSuccess := check.EmbeddedCommand(); command == code &&
			(expectsSuccess || isExistenceTest(command)) {
			return Check{Kind: CheckCommand, Text: decodeXMLEntities(command), Offset: item.Offset}
		}
	}
	return check
}

// isExistenceTest reports whether command only tests that something exists, so that its exit code is the result.
func isExistenceTest(command string) bool {
	program, _, _ := strings.Cut(command, " ")
	return markdown.IsInWordList(program, "grep rg test [ ls") && !strings.ContainsAny(command, "|;") &&
		!strings.Contains(command, " -c")
}

// EmbeddedCommand returns the only command that a manual check quotes. expectsSuccess reports whether the surrounding
// text requires only that the command succeeds.
func (c Check) EmbeddedCommand() (command string, expectsSuccess bool) {
	prose, spans := markdown.SplitCodeSpans(c.Text)
	for _, span := range spans {
		if IsShellCommand(span) {
			if command != "" {
				return "", false
			}
			command = span
		}
	}
	normalized := strings.NewReplacer(
		"no errors", "clean", "no error", "clean", "no warnings", "", " 0 errors", " clean",
		"zero errors", "clean", "no failures", "clean", " 0 failures", " clean",
		"exits 0", "passes", "exit 0", "passes", "exit code 0", "passes",
	).Replace(strings.ToLower(prose))
	if c.Kind == CheckCommand ||
		markdown.ContainsAnyWord(
			normalized,
			"no not none nothing never zero 0 empty fail fails failing absent gone removed nonzero non rejects refuses",
		) {
		return "", false // the expected result may be a nonzero exit code
	}
	return command, command != "" &&
		markdown.ContainsAnyWord(
			normalized,
			"pass passes passing succeed succeeds successfully green clean cleanly compiles builds",
		)
}

// extractAutomatedCommands joins the commands in <automated> tags, and reports whether there are any.
func extractAutomatedCommands(text string) (string, bool) {
	var commands []string
	src, start := []byte(text), -1
	for tag, ok := markdown.FindNextTag(src, 0); ok; tag, ok = markdown.FindNextTag(src, tag.End) {
		if tag.Name == "automated" && !tag.Closing && start < 0 {
			start = tag.End
		} else if tag.Name == "automated" && tag.Closing && start >= 0 {
			command, _ := unquoteCommand(trimCDATA(markdown.Dedent(text[start:tag.Start])))
			commands, start = append(commands, command), -1
		}
	}
	if len(commands) == 0 {
		return text, false
	}
	return strings.TrimSpace(strings.Join(commands, "\n")), true
}

// unquoteCommand returns the content of text if it is one code span or one fenced shell block.
func unquoteCommand(text string) (string, bool) {
	for _, fence := range []string{"```", "~~~"} {
		first, rest, _ := strings.Cut(text, "\n")
		body := strings.TrimRight(rest, fence[:1])
		if strings.HasPrefix(first, fence) && strings.HasSuffix(rest, fence) && !strings.Contains(body, "\n"+fence) {
			language, script := strings.ToLower(strings.Trim(first, fence[:1]+" ")), markdown.Dedent("\n"+body)
			if markdown.IsInWordList(language, "sh bash shell zsh") || language == "" && IsShellCommand(script) {
				return script, true
			}
			return text, false
		}
	}
	if before, code, after, found := markdown.CutCodeSpan(text); found && before == "" && after == "" {
		return code, true
	}
	return text, false
}

// decodeXMLEntities decodes XML entities if any occurs outside quotes, as in "a &amp;&amp; b". Entities that occur only
// inside quotes are literal text, such as a search pattern.
func decodeXMLEntities(command string) string {
	var quote rune
	for i, r := range command {
		switch rest := command[i:]; {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case leadingEntity(rest) != "":
			return strings.NewReplacer(xmlEntities...).Replace(command)
		}
	}
	return command
}

// xmlEntities pairs XML entities with their characters. Decoding all HTML entities would corrupt &copy=1 in a URL.
var xmlEntities = []string{"&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&#39;", "'"}

func leadingEntity(text string) string {
	for i := 0; i < len(xmlEntities) && text[0] == '&'; i += 2 {
		if strings.HasPrefix(text, xmlEntities[i]) {
			return xmlEntities[i]
		}
	}
	return ""
}

// FirstXMLEntity returns the first XML escape in a command, or "".
func FirstXMLEntity(command string) string {
	for offset := range command {
		if entity := leadingEntity(command[offset:]); entity != "" {
			return entity
		}
	}
	return ""
}

func (p *Plan) readVerification() {
	for _, section := range p.Sections("verification") {
		p.Verification = append(p.Verification, p.readChecks(section)...)
	}
}

func (p *Plan) readChecks(section markdown.Span) []Check {
	var checks []Check
	for _, item := range p.Items(section) {
		if !item.HasCheckbox || !isProgressLabel(item.Value) {
			checks = append(checks, readListedCheck(item.LocatedText))
		}
	}
	for _, fence := range p.Fences[markdown.SearchSpans(p.Fences, section.Start):] {
		if fence.Start >= section.End {
			break
		}
		check := ReadCheck(markdown.LocatedText{Value: markdown.Dedent(p.Text(fence)), Offset: fence.Start})
		if check.Kind == CheckCommand {
			checks = append(checks, check)
		}
	}
	if text := strings.TrimSpace(withoutComments(markdown.Dedent(p.Text(section)))); len(checks) == 0 && text != "" &&
		!markdown.IsThematicBreak([]byte(text)) {
		return []Check{ReadCheck(markdown.LocatedText{Value: text, Offset: p.TrimSpan(section).Start})}
	}
	return checks
}

// withoutComments removes the comments that start a line, or end the text.
func withoutComments(text string) string {
	var builder strings.Builder
	for {
		before, inside, opened := strings.Cut(text, markdown.CommentOpen)
		_, after, closed := strings.Cut(inside, markdown.CommentClose)
		if !opened || !closed {
			return builder.String() + text
		}
		precedingText := strings.TrimRight(before, " \t")
		if precedingText != "" && precedingText[len(precedingText)-1] != '\n' && strings.TrimLeft(after, " \t\n") != "" {
			before = text[:len(text)-len(after)] // keep an inline comment: it may be a command's search pattern
		}
		builder.WriteString(before)
		text = after
	}
}
