package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/phases/flows"
	"teddy/phases/session"
)

// The session.Memory topics for skills.
const (
	loadedTopic      = "loaded"
	gateDenialsTopic = "held" // the number of skill gate denials since the last prompt
	indexTopic       = "index"
)

// Limits that prevent the skill gate from blocking an agent permanently.
const (
	escapeToken        = "[skill-load-ok:"
	escapeSearchLength = 512
	maxGateDenials     = 2
)

// scopeTopic returns the memory topic for name. A sub-agent gets a separate topic, because it has its own context.
func (c *invocation) scopeTopic(name string) string {
	if agent := c.payload.subagentID(); agent != "" {
		return session.FormatKey(name, agent)
	}
	return name
}

func (c *invocation) recordLoadedSkill(name string) {
	if name == "" {
		return
	}
	c.memory.Set(c.scopeTopic(loadedTopic), normalizeSkillName(name), nil)
	if _, bare, prefixed := strings.Cut(name, ":"); prefixed { // a plugin's skill
		c.memory.Set(c.scopeTopic(loadedTopic), normalizeSkillName(bare), nil)
	}
}

func normalizeSkillName(name string) string {
	return strings.NewReplacer(":", "-", "/", "-").Replace(strings.ToLower(strings.TrimLeft(name, "/$")))
}

// recordSkillFileRead records a skill as loaded if path is its file. Some clients have no other way to load a
// skill.
func (c *invocation) recordSkillFileRead(path string) {
	if filepath.Base(path) == "SKILL.md" {
		c.recordLoadedSkill(filepath.Base(filepath.Dir(path)))
		return
	}
	slashed := filepath.ToSlash(path)
	index := max(strings.LastIndex(slashed, "/commands/"), strings.LastIndex(slashed, "/prompts/"))
	if index >= 0 && (strings.HasSuffix(path, ".md") || strings.HasSuffix(path, ".toml")) {
		_, name, _ := strings.Cut(slashed[index+1:], "/")
		c.recordLoadedSkill(strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".prompt"))
	}
}

func (c *invocation) recordSlashCommand(prompt string) {
	for word := range strings.FieldsSeq(prompt) {
		if word[0] == '/' || word[0] == '$' {
			c.recordLoadedSkill(word[1:])
		}
		break
	}
}

func (c *invocation) hasLoaded(skill skills.Skill) bool {
	_, loaded := c.memory.Get(c.scopeTopic(loadedTopic), normalizeSkillName(skill.Name))
	return loaded
}

// checkSkillGate returns the reason to deny an edit until the plan's required skills are loaded, or "". It fails
// open: after any error it returns "".
func (c *invocation) checkSkillGate(ctx context.Context, t toolCall) string {
	state, _ := c.loadApplyingPlan(ctx, c.Teddy)
	if state == nil || len(state.Plan().Skills) == 0 && !c.Teddy.Exists(mdstate.FlowsFile) ||
		os.Getenv("TEDDY_SKILL_GATE") == "0" || hasEscapeToken(t) {
		return ""
	}
	if hookConfig, err := c.readHookConfig(); err != nil || !hookConfig.SkillGate {
		return ""
	}
	installed, err := c.Teddy.LoadFlows()
	if err != nil {
		return ""
	}
	var required []string
	for _, finding := range installed.Audit(state.Plan()) {
		if finding.Priority == flows.Required && finding.Installed {
			required = append(required, finding.Skill)
		}
	}
	var missing []string
	for _, skill := range expandRequirements(installed.Skills, required) {
		if !c.hasLoaded(skill) {
			missing = append(missing, fmt.Sprintf("%s (%s)", skill.Name, skill.Path))
		}
	}
	if len(missing) == 0 {
		return ""
	}
	if n := c.memory.Increment(c.scopeTopic(gateDenialsTopic), fmt.Sprint(missing)); n == 0 || n > maxGateDenials {
		return ""
	}
	return fmt.Sprintf("plan %s requires skills that you have not loaded: %s. Load each with your skill tool, "+
		"or read its file, then make the edit again.", state.ID, strings.Join(missing, ", "))
}

// expandRequirements returns the named skills and their transitive requirements. It excludes companions, which are
// optional, and returns nothing for a dependency cycle.
func expandRequirements(all []skills.Skill, names []string) []skills.Skill {
	all = slices.Clone(all)
	for i := range all {
		all[i].Companions = nil
	}
	expansion, _ := skills.Expand(all, names...)
	return expansion.Load
}

// hasEscapeToken reports whether the first escapeSearchLength bytes of an argument of t contain escapeToken and a
// reason.
func hasEscapeToken(t toolCall) bool {
	for name := range t.arguments {
		text := t.arguments.getString(name)
		_, rest, _ := strings.Cut(text[:min(len(text), escapeSearchLength)], escapeToken)
		if reason, _, closed := strings.Cut(rest, "]"); closed && strings.TrimSpace(reason) != "" {
			return true
		}
	}
	return false
}

// suggestSkill returns a line that names the skills that match prompt and are not loaded, or "".
func (c *invocation) suggestSkill(prompt string) string {
	if c.Teddy == nil || strings.TrimSpace(prompt) == "" {
		return ""
	}
	index := c.loadSkillIndex()
	var loaded []string
	if len(index) > 0 && c.memory.HasNamespace(loadedTopic) {
		loaded = []string{"some"}
	}
	choice, found := skills.Match(index, prompt, loaded...)
	if !found {
		return ""
	}
	expansion, err := skills.Expand(index, choice.Skill.Name)
	if err != nil {
		expansion.Load = []skills.Skill{choice.Skill}
	}
	if expansion.Load = slices.DeleteFunc(expansion.Load, c.hasLoaded); len(expansion.Load) == 0 {
		return ""
	}
	return fmt.Sprintf("Suggested skills: %s (%s).",
		strings.Join(expansion.Names(), ", "), truncateBytes(choice.Reason(), 120))
}

// loadSkillIndex returns the skills that a prompt can match. Like the clients, it scans for them once per session.
func (c *invocation) loadSkillIndex() []skills.Skill {
	var index []skills.Skill
	cached, found := c.memory.Get(indexTopic, "")
	if found && (len(cached) == 0 || json.Unmarshal(cached, &index) == nil) {
		return index
	}
	installed, err := c.Teddy.LoadFlows()
	if err != nil {
		return nil
	}
	var encoded []byte
	if slices.ContainsFunc(installed.Skills, skills.Skill.IsIndexed) {
		for _, skill := range installed.Skills {
			if skill.Description = ""; !installed.IsRejected(skill.Name) {
				index = append(index, skill)
			}
		}
		encoded, _ = json.Marshal(index) // strings and numbers always encode
	}
	c.memory.Set(indexTopic, "", encoded)
	return index
}
