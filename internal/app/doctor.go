package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/plain"
	"cadre/internal/provider"
	"cadre/internal/sandbox"
	"cadre/internal/team"
	"cadre/internal/trust"
)

// A Finding is one thing that Examine looked at.
type Finding struct {
	Area   string `json:"area"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Health says whether something works.
type Health string

// A Weak thing works with less than it could. A Broken one stops some run.
const (
	Sound  Health = "ok"
	Weak   Health = "warning"
	Broken Health = "error"
)

// Examine checks the setup without contacting any provider but a local server, and without running anything of the project's.
func Examine(o Options) []Finding {
	app, err := Open(o)
	if err != nil {
		return append([]Finding{faultIn("config", err)}, examineSandbox()...)
	}
	return slices.Concat(app.examineConfig(), app.examineProviders(), app.examineTools(), examineSandbox(), app.examineTrust(), app.examineAgents())
}

func faultIn(area string, err error) Finding {
	d, placed := errors.AsType[diag.Diagnostic](err)
	if !placed {
		return Finding{area, Broken, err.Error(), ""}
	}
	health := Broken
	if d.Severity != diag.Error {
		health = Weak
	}
	return Finding{area, health, d.Where() + ": " + d.Message, d.Fix}
}

func (app *App) examineConfig() []Finding {
	found := []Finding{{"config", Sound, "The project is " + app.Paths.Project + ".", ""}}
	if err := canWriteIn(app.Paths.Records()); err != nil {
		found = append(found, Finding{"config", Broken, "Conversations cannot be stored: " + err.Error() + ".", "set CADRE_HOME to a folder that you can write to"})
	} else {
		found = append(found, Finding{"config", Sound, "Your settings and conversations are in " + app.Paths.CadreHome + ".", ""})
	}
	for _, path := range app.Config.UnreadHooks {
		found = append(found, Finding{"config", Weak, path + " has hooks, and cadre does not run them.", "copy them to a remix of build: `cadre agent create --name build --remix build`"})
	}
	for _, warning := range app.Config.Warnings {
		found = append(found, faultIn("config", warning))
	}
	return found
}

// canWriteIn tries the nearest folder that exists, and leaves nothing behind.
func canWriteIn(dir string) error {
	for _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".cadre-doctor")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (app *App) examineProviders() []Finding {
	var found []Finding
	app.FindModels()
	noProvider := app.lacksProvider() // whose finding tells of the local servers
	for _, p := range app.Providers.List() {
		switch _, configured := app.Config.Providers[p.Name]; {
		case p.Local && noProvider:
		case p.Trouble != "":
			found = append(found, Finding{"providers", Weak, p.Trouble + ".", ""})
		case p.Local && p.Ready:
			found = append(found, Finding{"providers", Sound, p.Name + " is running at " + p.BaseURL + ", with " + plain.Count(len(p.Models), "model") + ".", ""})
		case p.Ready:
			found = append(found, Finding{"providers", Sound, p.Name + " is set up, at " + p.BaseURL + ".", ""})
		case configured:
			found = append(found, Finding{"providers", Weak, p.Name + " is in the config, but is not set up.", p.Fix})
		}
	}
	model, err := app.DefaultModel()
	switch {
	case errors.Is(err, provider.ErrNoProvider):
		how := strings.TrimLeft(strings.ReplaceAll(strings.TrimPrefix(err.Error(), provider.ErrNoProvider.Error()), "\n  ", "\n"), ";: \n")
		return append(found, Finding{"providers", Broken, "No model provider is set up.", how})
	case err != nil:
		return append(found, faultIn("providers", err))
	case model.Price == nil:
		return append(found, Finding{"providers", Weak, "The default model, " + model.Name() + ", has no known price, so limits on cost cannot be used.",
			"set providers." + model.ProviderName + ".price in config.yaml"})
	}
	return append(found, Finding{"providers", Sound, "The default model is " + model.Name() + ".", ""})
}

// examineTools looks at what the config says of search and MCP. It starts no server.
func (app *App) examineTools() []Finding {
	found := []Finding{{"tools", Sound, "No search service is set up, so there is no web_search.", ""}}
	if service, ready := app.Config.Search.Resolve(os.Getenv); ready {
		found[0].Detail = "web_search uses " + service.Service + "."
	} else if service.Service != "" {
		found[0] = Finding{"tools", Weak, "web_search names " + service.Service + ", which lacks its key or address.",
			"set BRAVE_API_KEY, TAVILY_API_KEY, SEARXNG_URL, or the variable that api_key_env names"}
	}
	cards, _ := app.serverCards(app.newHub()) // examineAgents reports its error
	for _, card := range cards {
		if card.State == Untrusted { // as examineTrust says
			continue
		}
		if err := card.server.Check(); err != nil {
			found = append(found, Finding{"tools", Weak, "The MCP server " + card.Name + " cannot start: " + err.Error() + ".", "mend its entry, at " + card.Origin})
		} else {
			found = append(found, Finding{"tools", Sound, "The MCP server " + card.Name + " is set up; `cadre mcp list` tries it.", ""})
		}
	}
	return found
}

func examineSandbox() []Finding {
	var found []Finding
	for _, ability := range sandbox.Report() {
		health := Weak
		if ability.Available {
			health = Sound
		}
		found = append(found, Finding{"sandbox", health, ability.Name + ": " + ability.Detail, ability.Fix})
	}
	return found
}

func (app *App) examineTrust() []Finding {
	_, requests, err := Requests(app.options)
	if err != nil {
		return []Finding{faultIn("trust", err)}
	}
	var files []string
	for _, r := range slices.DeleteFunc(slices.Clone(requests), func(r trust.Request) bool { return r.Trusted }) {
		files = append(files, r.File)
	}
	found := Finding{"trust", Sound, "The project asks for nothing that needs trust.", ""}
	switch files = slices.Compact(files); {
	case len(files) > 0:
		found = Finding{"trust", Weak, "What these files ask for is not trusted, and has no effect: " + plain.Series(files) + ".", "read it with `cadre trust`"}
	case len(requests) > 0:
		found.Detail = "All that the project asks for is trusted."
	}
	if n := len(app.Trust.Always()); n > 0 {
		found.Detail += fmt.Sprintf(" You always allow %s here; `cadre trust --show` lists them.", plain.Count(n, "rule"))
	}
	return []Finding{found}
}

func (app *App) examineAgents() []Finding {
	agents, err := app.directory()
	if err != nil {
		return []Finding{faultIn("agents", err)}
	}
	found := []Finding{{"agents", Sound, plain.Count(len(agents.Agents()), "agent") + " can be used.", ""}}
	teams, err := team.Load(app.Paths, agents.Find)
	if err != nil {
		found = append(found, faultIn("agents", err))
	}
	for _, t := range teams {
		if t.Err != nil && t.Path != "" {
			found = append(found, faultIn("agents", t.Err))
		}
	}
	diagnostics, err := catalog.Lint(app.CatalogOptions(), nil)
	if err != nil {
		return append(found, faultIn("agents", err))
	}
	const mostWarnings = 10
	warnings := 0
	for _, d := range diagnostics {
		if d.Severity == diag.Warning {
			warnings++
		}
		if d.Severity == diag.Error || d.Severity == diag.Warning && warnings <= mostWarnings {
			found = append(found, faultIn("agents", d))
		}
	}
	if warnings > mostWarnings {
		found = append(found, Finding{"agents", Weak, fmt.Sprintf("There are %d more warnings.", warnings-mostWarnings), "`cadre agent lint` shows them all"})
	}
	return found
}
