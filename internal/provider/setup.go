package provider

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"cadre/internal/plain"
	"cadre/internal/provider/wire"
)

func (p *provider) setting(key string) string {
	return "providers." + p.name + "." + key + " in config.yaml"
}

// setUp fills in the service, and returns what is missing.
func (p *provider) setUp(getenv func(string) string, client *http.Client) string {
	s := &p.service
	s.Name, s.Client, s.IdleTimeout = p.name, client, p.settings.IdleTimeout
	if p.name == "openai" && cmp.Or(getenv(p.urlVariable), p.settings.BaseURL) != "" {
		p.api = apiChat // which is what a compatible server has
	}
	if p.api = cmp.Or(p.settings.API, p.api); !slices.Contains(APIs(), p.api) {
		return "set " + p.setting("api") + " to one of " + strings.Join(APIs(), ", ")
	}
	if p.name == "openai" && p.api == apiChat {
		p.sonnet, p.opus = "gpt-6-sol", "gpt-5.6-sol" // later models take tools only over Responses
	}
	return cmp.Or(p.locate(getenv), p.authorize(getenv), p.customise(getenv))
}

// locate sets the base URL, and returns what is missing.
func (p *provider) locate(getenv func(string) string) string {
	fromEnv, configured := p.fullURL(getenv(p.urlVariable)), p.settings.BaseURL
	if strings.Count(strings.TrimRight(configured, "/"), "/") == 2 { // it has no path
		configured = p.fullURL(configured)
	}
	usual, source := cmp.Or(fromEnv, p.baseURL), p.urlVariable
	if configured != "" || source == "" {
		source = p.setting("base_url")
	}
	p.moved = configured != "" || fromEnv != ""
	base, err := url.Parse(cmp.Or(configured, usual))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return "set " + source + " to the server's address, starting with http:// or https://"
	}
	at := func(address string) bool {
		other, err := url.Parse(address)
		return err == nil && wire.SameServer(base, other)
	}
	if usual != "" && !at(usual) && !at(p.baseURL) { // a preset with no address of its own cannot be moved from it
		p.keyVariable, p.tokenVariable = "", ""
	}
	p.foreign, p.service.BaseURL = !at(p.baseURL), base
	p.service.URLFix = "check the network connection"
	switch {
	case p.server != nil:
		p.service.URLFix = "check that the server is running, and that " + source + " is its address"
	case p.moved:
		p.service.URLFix = "check that the server is running and that " + source + " is its base URL"
		if p.api == apiChat || p.api == apiResponses {
			p.service.URLFix += ", which usually ends in /v1"
		}
	}
	return ""
}

// fullURL makes a base URL of an address as the provider's own tools write it.
func (p *provider) fullURL(address string) string {
	bare := strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	switch {
	case address == "" || p.server == nil && p.name != "azure":
		return address
	case p.name == "azure":
		resource, _, _ := strings.Cut(bare+"/", "/openai/")
		return strings.TrimSuffix(resource, "/") + "/openai/v1"
	case strings.Contains(bare, "://"):
		return strings.Replace(bare, "://0.0.0.0", "://127.0.0.1", 1) + "/v1"
	}
	// As Ollama reads OLLAMA_HOST, the scheme and the port are optional.
	name, port, err := net.SplitHostPort(bare)
	if usual, _ := url.Parse(p.baseURL); err != nil {
		name, port = strings.Trim(bare, "[]"), usual.Port()
	}
	if name == "" || net.ParseIP(name).IsUnspecified() { // an address to listen on
		name = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(name, port) + "/v1"
}

// authorize sets the key, and returns what is missing.
func (p *provider) authorize(getenv func(string) string) string {
	s := &p.service
	if p.settings.APIKeyEnv != "" {
		p.keyVariable, p.tokenVariable = p.settings.APIKeyEnv, ""
	}
	switch {
	case getenv(p.tokenVariable) != "" && (p.foreign || getenv(p.keyVariable) == ""):
		p.keyVariable = p.tokenVariable // a gateway gets its own token, not the vendor's key
	case p.name == "azure":
		s.KeyHeader = "Api-Key"
	case p.api == apiAnthropic:
		s.KeyHeader = "X-Api-Key"
	case p.api == apiGemini:
		s.KeyHeader = "X-Goog-Api-Key"
	}
	s.Key, s.KeyFix = getenv(p.keyVariable), "set "+p.keyVariable+" to a valid key"
	optional := p.server != nil || p.foreign && p.name != "azure" || p.foreign && len(p.settings.Headers) > 0
	switch {
	case p.keyVariable == "":
		s.KeyFix = "no key was sent: name the variable that holds it with " + p.setting("api_key_env")
	case s.Key == "" && (!optional || p.settings.APIKeyEnv != ""):
		return "set " + p.keyVariable
	}
	return ""
}

// customise sets the user's headers and proxy, and returns what is missing.
func (p *provider) customise(getenv func(string) string) string {
	s := &p.service
	for _, name := range p.settings.variables() {
		if getenv(name) == "" {
			return "set " + name
		}
		s.Secrets = append(s.Secrets, getenv(name))
	}
	s.Header = http.Header{}
	for name, value := range p.settings.Headers {
		s.Header.Set(name, os.Expand(value, getenv))
		s.Secrets = append(s.Secrets, plain.Credentials(name, value)...)
	}
	if p.settings.Proxy != "" {
		proxy, err := url.Parse(os.Expand(p.settings.Proxy, getenv))
		if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
			return "set " + p.setting("proxy") + " to an address that starts with http://, https:// or socks5://"
		}
		s.Client = wire.NewClient(proxy)
	}
	return ""
}

// variables returns the names of those that the headers and the proxy are made from.
func (s Settings) variables() []string {
	var names []string
	for _, text := range append(slices.Sorted(maps.Values(s.Headers)), s.Proxy) {
		os.Expand(text, func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	return names
}
