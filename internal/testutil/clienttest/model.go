//go:build clients

package clienttest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The token counts that every reply reports.
const (
	TokensIn  = 100
	TokensOut = 10
)

// Model is a scripted model server that records its requests.
type Model struct {
	URL    string
	client string

	mu         sync.Mutex
	scripts    []*script
	requests   []string
	replyCount int
}

type script struct {
	trigger string
	steps   []Step
}

func newModel(t *testing.T, client string) *Model {
	t.Helper()
	model := &Model{client: client}
	server := httptest.NewServer(http.HandlerFunc(model.serve))
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// AddScript registers steps as the replies, in order, to requests that contain trigger. If several unfinished scripts
// match, the one whose trigger occurs last in the request is used. If none matches, the reply is "done".
func (m *Model) AddScript(trigger string, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, &script{trigger, steps})
}

// Requests returns the text of each request so far: its strings, decoded, one to a line.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// HasReceived reports whether any request contained text.
func (m *Model) HasReceived(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(request string) bool { return strings.Contains(request, text) })
}

// PendingTriggers lists the triggers of the scripts that have steps left.
func (m *Model) PendingTriggers() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var triggers []string
	for _, s := range m.scripts {
		if len(s.steps) > 0 {
			triggers = append(triggers, s.trigger)
		}
	}
	return triggers
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model  string
		Stream bool
		Tools  []json.RawMessage
	}
	body, err := io.ReadAll(r.Body)
	respond := selectResponder(r.URL.Path)
	if err != nil || respond == nil || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	text := extractJSONStrings(body)
	step, id := m.takeNextStep(text, len(request.Tools) > 0)
	if step.status != 0 {
		respondError(w, step)
		return
	}
	answer := reply{id: id, model: request.Model, stream: request.Stream, text: step.text}
	if step.call != nil {
		answer.call = new(step.call(m.client, findWorkingDirectory(text)))
	}
	respond(w, answer)
}

// takeNextStep records request and returns its reply. A request without tools asks for a title or a summary, and
// consumes no step.
func (m *Model) takeNextStep(request string, hasTools bool) (step Step, id int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	m.replyCount++
	var chosen *script
	latest := -1
	for _, s := range m.scripts {
		if index := strings.LastIndex(request, s.trigger); hasTools && len(s.steps) > 0 && index > latest {
			chosen, latest = s, index
		}
	}
	if chosen == nil {
		return Reply("done"), m.replyCount
	}
	if step = chosen.steps[0]; step.status == 0 {
		chosen.steps = chosen.steps[1:]
	}
	return step, m.replyCount
}

func extractJSONStrings(body []byte) string {
	var text strings.Builder
	decoder := json.NewDecoder(strings.NewReader(string(body)))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if s, ok := token.(string); ok {
			text.WriteString(s + "\n")
		}
	}
	return text.String()
}

// findWorkingDirectory returns the client's working directory from the system prompt in request, or "".
func findWorkingDirectory(request string) string {
	if found := regexp.MustCompile(`(?i)working directory: (/[^\n]+)`).FindStringSubmatch(request); found != nil {
		return found[1]
	}
	return ""
}
