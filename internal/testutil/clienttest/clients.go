//go:build clients

package clienttest

// clientConfig points one client at the scripted model and disables its other network calls. In the values, $URL is the
// model's URL and $REPO the repository's path.
type clientConfig struct {
	env   []string
	files map[string]string // under HOME
}

// ClientNames lists the clients that run offline.
func ClientNames() []string {
	return []string{"claude", "codex", "gemini", "opencode", "pi", "copilot", "codebuddy"}
}

var clientConfigs = map[string]clientConfig{
	"claude": {env: []string{
		"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_MAX_RETRIES=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
	}},
	"codex": {
		env: []string{"MOCK_KEY=dummy"},
		// The tests' directories are all under /tmp, which the sandbox would otherwise leave writable.
		files: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true
[features]
plugins = false
apps = false
[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
[projects."$REPO"]
trust_level = "trusted"
`},
	},
	"gemini": {
		env: []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=dummy", "GEMINI_MODEL=gemini-2.5-pro"},
		files: map[string]string{".gemini/settings.json": `{
"security": {"auth": {"selectedType": "gemini-api-key"}},
"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1}}`},
	},
	"opencode": {
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
		},
		files: map[string]string{
			".config/opencode/opencode.json": `{"autoupdate": false, "share": "disabled", "model": "mock/m",
"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", 
"options": {"baseURL": "$URL/v1", "apiKey": "dummy"}, "models": {"m": {}}}}}`,
		},
	},
	"pi": {
		env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		files: map[string]string{
			".pi/agent/models.json": `{"providers": {"mock": {"baseUrl": "$URL/v1", 
"api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}}}`,
			".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "m", 
"retry": {"maxRetries": 1, "baseDelayMs": 10}}`,
		},
	},
	"copilot": {env: []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=mock",
		"COPILOT_PROVIDER_BASE_URL=$URL/v1", "COPILOT_PROVIDER_API_KEY=dummy",
	}},
	"codebuddy": {
		env: []string{"CODEBUDDY_API_KEY=dummy", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1"},
		files: map[string]string{
			".codebuddy/models.json": `{"availableModels": ["mock"], "models": [{"id": "mock", "name": "mock", "vendor": "mock",
"apiKey": "dummy", "url": "$URL/v1/chat/completions", "maxInputTokens": 200000, 
"maxOutputTokens": 8192, "supportsToolCall": true}]}`,
		},
	},
}
