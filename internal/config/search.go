package config

import (
	"cmp"

	"cadre/internal/document"
)

// The search services.
const (
	Brave   = "brave"
	Tavily  = "tavily"
	SearXNG = "searxng"
)

// Search says which service web_search uses.
type Search struct {
	Service, BaseURL, APIKeyEnv string
}

func searchPresets(getenv func(string) string) []Search {
	return []Search{
		{Brave, "https://api.search.brave.com", "BRAVE_API_KEY"},
		{Brave, "https://api.search.brave.com", "BRAVE_SEARCH_API_KEY"},
		{Tavily, "https://api.tavily.com", "TAVILY_API_KEY"},
		{SearXNG, getenv("SEARXNG_URL"), ""},
	}
}

// Resolve fills in the settings, or with none takes the first service whose variable is set. It reports whether the service can be used.
func (s Search) Resolve(getenv func(string) string) (Search, bool) {
	for _, preset := range searchPresets(getenv) {
		found := Search{preset.Service, cmp.Or(s.BaseURL, preset.BaseURL), cmp.Or(s.APIKeyEnv, preset.APIKeyEnv)}
		if cmp.Or(s.Service, preset.Service) == preset.Service && found.BaseURL != "" && (found.APIKeyEnv == "" || getenv(found.APIKeyEnv) != "") {
			return found, true
		}
	}
	return s, false
}

// KeyVariables returns every environment variable that may hold a search service's key.
func (s Search) KeyVariables() (names []string) {
	for _, service := range append(searchPresets(func(string) string { return "" }), s) {
		if service.APIKeyEnv != "" {
			names = append(names, service.APIKeyEnv)
		}
	}
	return names
}

// readSearch does not merge with an earlier file's settings, which would send one service's key to another.
func readSearch(n *document.Node) (s Search) {
	services := []string{Brave, Tavily, SearXNG}
	if n.Kind != document.Map {
		return Search{Service: n.OneOf(services...)}
	}
	n.Fields([]string{"service", "base_url", "api_key_env"}, func(key string, value *document.Node) {
		switch key {
		case "service":
			s.Service = value.OneOf(services...)
		case "base_url":
			s.BaseURL = readURL(value)
		case "api_key_env":
			s.APIKeyEnv = readVariable(value)
		}
	})
	if n.Get("service") == nil {
		n.Key.Fail("web_search names no service", "add service: brave, tavily or searxng")
	}
	return s
}
