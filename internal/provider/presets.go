package provider

import "cadre/internal/provider/local"

// The wire formats, as Settings.API names them.
const (
	apiAnthropic = "anthropic"
	apiChat      = "chat"
	apiResponses = "responses"
	apiGemini    = "gemini"
)

// APIs returns the names of the wire formats.
func APIs() []string { return []string{apiAnthropic, apiChat, apiResponses, apiGemini} }

// A preset is a provider that needs no configuration.
type preset struct {
	name, api, baseURL string
	// keyVariable holds the key, tokenVariable a bearer token in its place, and urlVariable another base URL.
	keyVariable, tokenVariable, urlVariable string
	// models are the vendor's, as far as they are known.
	models []facts
	// tiers are model ids. The middle one is the default.
	fast, sonnet, opus string
	// server is set for a program on the user's machine. It needs no key, and its models are found by asking it.
	server local.Server
}

// presets are in the order in which they are chosen as the default.
func presets() []preset {
	return []preset{
		{
			name: "anthropic", api: apiAnthropic, baseURL: "https://api.anthropic.com", models: anthropicModels[:],
			keyVariable: "ANTHROPIC_API_KEY", tokenVariable: "ANTHROPIC_AUTH_TOKEN", urlVariable: "ANTHROPIC_BASE_URL",
			fast: "claude-haiku-4-5-20251001", sonnet: "claude-sonnet-4-6", opus: "claude-opus-5-5",
		},
		{
			name: "openai", api: apiResponses, baseURL: "https://api.openai.com/v1", models: openaiModels[:],
			keyVariable: "OPENAI_API_KEY", urlVariable: "OPENAI_BASE_URL",
			fast: "gpt-6-luna", sonnet: "gpt-6.1-sol", opus: "gpt-6-astra",
		},
		{
			name: "gemini", api: apiGemini, baseURL: "https://generativelanguage.googleapis.com", models: geminiModels[:],
			keyVariable: "GEMINI_API_KEY", urlVariable: "GOOGLE_GEMINI_BASE_URL",
			fast: "gemini-3.5-flash-lite", sonnet: "gemini-3.8-flash", opus: "gemini-4-argon",
		},
		{
			name: "openrouter", api: apiChat, baseURL: "https://openrouter.ai/api/v1", models: openrouterModels[:],
			keyVariable: "OPENROUTER_API_KEY",
			fast:        "anthropic/claude-haiku-4.5", sonnet: "anthropic/claude-sonnet-4.6", opus: "anthropic/claude-opus-5.5",
		},
		{
			name: "deepseek", api: apiChat, baseURL: "https://api.deepseek.com/v1", models: deepseekModels[:],
			keyVariable: "DEEPSEEK_API_KEY",
			fast:        "deepseek-v4-flash", sonnet: "deepseek-v4-pro", opus: "deepseek-v4-pro",
		},
		{name: "xai", api: apiChat, baseURL: "https://api.x.ai/v1", models: xaiModels[:], keyVariable: "XAI_API_KEY", sonnet: "grok-4.5"},
		{name: "cerebras", api: apiChat, baseURL: "https://api.cerebras.ai/v1", models: cerebrasModels[:], keyVariable: "CEREBRAS_API_KEY", sonnet: "gpt-oss-120b"},
		{name: "moonshot", api: apiChat, baseURL: "https://api.moonshot.ai/v1", models: moonshotModels[:], keyVariable: "MOONSHOT_API_KEY", sonnet: "kimi-k3"},
		{name: "zai", api: apiChat, baseURL: "https://api.z.ai/api/paas/v4", models: zaiModels[:], keyVariable: "ZAI_API_KEY", sonnet: "glm-5.3"},
		{name: "minimax", api: apiAnthropic, baseURL: "https://api.minimax.io/anthropic", models: minimaxModels[:], keyVariable: "MINIMAX_API_KEY", sonnet: "MiniMax-M2.7"},
		{
			name: "fireworks", api: apiChat, baseURL: "https://api.fireworks.ai/inference/v1", models: fireworksModels[:],
			keyVariable: "FIREWORKS_API_KEY", sonnet: "accounts/fireworks/models/glm-5p3",
		},
		{name: "groq", api: apiChat, baseURL: "https://api.groq.com/openai/v1", keyVariable: "GROQ_API_KEY"},
		{name: "mistral", api: apiChat, baseURL: "https://api.mistral.ai/v1", keyVariable: "MISTRAL_API_KEY"},
		{name: "together", api: apiChat, baseURL: "https://api.together.xyz/v1", keyVariable: "TOGETHER_API_KEY"},
		{name: "azure", api: apiResponses, keyVariable: "AZURE_OPENAI_API_KEY", tokenVariable: "AZURE_OPENAI_AD_TOKEN", urlVariable: "AZURE_OPENAI_ENDPOINT"},
		{name: "ollama", api: apiChat, baseURL: "http://127.0.0.1:11434/v1", keyVariable: "OLLAMA_API_KEY", urlVariable: "OLLAMA_HOST", server: local.Ollama{}},
		{name: "lmstudio", api: apiChat, baseURL: "http://127.0.0.1:1234/v1", keyVariable: "LM_API_TOKEN", urlVariable: "LMSTUDIO_HOST", server: &local.LMStudio{}},
		{name: "llamacpp", api: apiChat, baseURL: "http://127.0.0.1:8080/v1", keyVariable: "LLAMA_API_KEY", urlVariable: "LLAMACPP_HOST", server: local.LlamaCpp{}},
	}
}

// otherKeyVariables hold the keys of model services, and no preset reads them.
func otherKeyVariables() []string {
	return []string{
		"ANTHROPIC_ADMIN_KEY", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_API_KEY",
		"CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "COHERE_API_KEY", "DASHSCOPE_API_KEY", "GOOGLE_API_KEY",
		"GOOGLE_GENERATIVE_AI_API_KEY", "KIMI_API_KEY", "OPENAI_ADMIN_KEY", "PERPLEXITY_API_KEY",
	}
}
