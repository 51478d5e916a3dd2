package web

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/config"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

//go:embed web_search.txt
var searchDescription string

const maxResults = 10

type searchArgs struct {
	Query string `json:"query" alias:"q,search_term"`
}

// NewSearch returns web_search, for a service that is set up.
func NewSearch(network Network, service config.Search, key string) tool.Tool {
	return tool.New("web_search", policy.Search, searchDescription, func(_ tool.Env, args searchArgs) (tool.Plan, error) {
		if strings.TrimSpace(args.Query) == "" {
			return tool.Plan{}, errors.New("query is empty: give the words to search for")
		}
		req, err := searchRequest(service, key, args.Query)
		return tool.Plan{
			Action: policy.Action{Site: req.site}, Summary: args.Query,
			Run: func(ctx context.Context, _ tool.Grant) (tool.Output, error) {
				resp, err := exchange(ctx, req, &http.Transport{Proxy: network.Proxy, DialContext: network.Dial})
				if err != nil {
					return tool.Output{}, err
				}
				text, err := searchResults(service, resp)
				return tool.Output{Text: text}, err
			},
		}, err
	})
}

func searchRequest(service config.Search, key, query string) (request, error) {
	req, path := request{method: http.MethodGet, header: http.Header{"Accept": {"application/json"}}}, "/search"
	if key != "" && service.Service != config.Brave {
		req.header.Set("Authorization", "Bearer "+key)
	}
	switch service.Service {
	case config.Brave:
		path = fmt.Sprintf("/res/v1/web/search?count=%d&text_decorations=false&q=%s", maxResults, url.QueryEscape(query))
		req.header.Set("X-Subscription-Token", key)
	case config.Tavily:
		req.method, req.body = http.MethodPost, fmt.Sprintf(`{"query":%s,"max_results":%d}`, gjson.AppendJSONString(nil, query), maxResults)
		req.header.Set("Content-Type", "application/json")
	case config.SearXNG:
		path += "?format=json&q=" + url.QueryEscape(query)
	}
	return req.to(strings.TrimSuffix(service.BaseURL, "/") + path)
}

func searchResults(service config.Search, resp *response) (string, error) {
	if resp.StatusCode != http.StatusOK || !gjson.ValidBytes(resp.data) {
		fix := "check web_search.base_url in config.yaml"
		switch refused := resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusUnprocessableEntity; {
		case refused && service.Service == config.SearXNG:
			fix = "add json to search.formats in the service's settings.yml"
		case refused:
			fix = "check the key in " + service.APIKeyEnv
		case resp.StatusCode >= http.StatusTooManyRequests:
			fix = "try again later"
		}
		return "", fmt.Errorf("%s gave no results, but HTTP %s: %s; the user can %s", service.Service, resp.Status, plain.Line(string(resp.data), 300), fix)
	}
	answer := gjson.ParseBytes(resp.data)
	if service.Service == config.Brave {
		answer = answer.Get("web")
	}
	if down := answer.Get("unresponsive_engines"); len(down.Array()) > 0 && !answer.Get("results.0").Exists() {
		return "", fmt.Errorf("%s gave no results, as its engines did not answer: %s; try again later", service.Service, plain.Line(down.Raw, 300))
	}
	var text strings.Builder
	results := answer.Get("results").Array()
	for i, r := range results[:min(len(results), maxResults)] {
		words := func(s string, width int) string { return plain.Line(html.UnescapeString(s), width) }
		fmt.Fprintf(&text, "%d. %s\n%s\n%s\n\n", i+1, words(r.Get("title").Str, 200), plain.Line(r.Get("url").Str, 2000),
			words(cmp.Or(r.Get("content").Str, r.Get("description").Str), 1000))
	}
	return cmp.Or(strings.TrimSpace(text.String()), "No results. Try other words."), nil
}
