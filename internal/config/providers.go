package config

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"cadre/internal/document"
	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/provider/wire"
)

// readProviders lays each entry over what an earlier file said of the same provider.
func (c *Config) readProviders(n *document.Node) {
	seen := map[string]*document.Node{}
	for _, entry := range n.Entries() {
		name := strings.ToLower(entry.Key.Word())
		if name == "" || strings.ContainsAny(name, "/ ") {
			entry.Key.Fail("a provider's name must be one word with no slash", "rename it: models are written PROVIDER/ID")
		}
		if earlier := seen[name]; earlier != nil {
			entry.FailRepeat(earlier)
		}
		seen[name] = entry
		c.Providers[name] = readProvider(entry, c.Providers[name])
	}
}

func readProvider(n *document.Node, s provider.Settings) provider.Settings {
	for _, key := range []string{"api_key", "key", "token"} {
		if secret := n.Get(key); secret != nil {
			secret.Key.Fail("a key cannot be stored in this file", "put it in an environment variable, and name that in api_key_env")
		}
	}
	keys := []string{"api", "base_url", "api_key_env", "model", "context_window", "max_output_tokens", "price", "max_retries", "idle_timeout", "headers", "proxy"}
	n.Fields(keys, func(key string, value *document.Node) {
		switch key {
		case "api":
			s.API = value.OneOf(provider.APIs()...)
		case "base_url":
			s.BaseURL = readURL(value)
		case "api_key_env":
			s.APIKeyEnv = readVariable(value)
		case "model":
			s.Model = value.Word()
		case "context_window":
			s.ContextWindow = value.Int(1)
		case "max_output_tokens":
			s.MaxOutputTokens = value.Int(1)
		case "price":
			s.Price = readPrice(value)
		case "max_retries":
			s.MaxRetries = new(value.Int(0))
		case "idle_timeout":
			s.IdleTimeout = value.Duration(0)
		case "headers":
			s.Headers = readHeaders(value, s.Headers)
		case "proxy":
			s.Proxy = value.Word()
		}
	})
	return s
}

func readHeaders(n *document.Node, earlier map[string]string) map[string]string {
	headers := map[string]string{}
	maps.Copy(headers, earlier)
	for _, entry := range n.Entries() {
		name, value := http.CanonicalHeaderKey(entry.Key.Word()), entry.Word()
		secret := slices.ContainsFunc([]string{"Authorization", "Key", "Token", "Secret", "Cookie"}, func(end string) bool { return strings.HasSuffix(name, end) })
		switch {
		case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '.' && wire.Unusual(r) }):
			entry.Key.Fail("a header's name can have only letters, digits and dashes", "write each header as NAME: VALUE")
		case secret && !strings.Contains(value, "$"):
			entry.Key.Fail("a key cannot be stored in this file", "put it in an environment variable, and write that here as ${NAME}")
		}
		headers[name] = value
	}
	return headers
}

func readURL(n *document.Node) string {
	if u, err := url.Parse(n.Word()); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		n.Fail(n.Name()+" is not a web address", "write it in full, such as http://localhost:8080/v1")
	}
	return n.Word()
}

// readVariable never repeats the value, which may be the key itself.
func readVariable(n *document.Node) string {
	name := strings.Trim(n.Word(), "${}")
	if name == "" || strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		n.Fail(n.Name()+" must be the name of an environment variable", "write a name such as MY_API_KEY, and set that variable to the key")
	}
	return name
}

// readPrice counts cached tokens as input unless they have a price, so that a budget is never undercounted.
func readPrice(n *document.Node) *llm.Price {
	rates := map[string]float64{}
	n.Fields([]string{"input", "output", "cache_read", "cache_write"}, func(key string, value *document.Node) {
		rates[key] = value.Number()
	})
	if n.Get("input") == nil || n.Get("output") == nil {
		n.Fail("a price needs both input and output", "write {input: 3, output: 15}, in US dollars per million tokens")
	}
	for _, key := range []string{"cache_read", "cache_write"} {
		if _, given := rates[key]; !given {
			rates[key] = rates["input"]
		}
	}
	return &llm.Price{Input: rates["input"], Output: rates["output"], CacheRead: rates["cache_read"], CacheWrite: rates["cache_write"]}
}
