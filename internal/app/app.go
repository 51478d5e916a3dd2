// Package app builds conversations from the config, the catalogue, the
// providers and the tools. It is the only package that knows them all.
package app

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/provider"
	"cadre/internal/team"
	"cadre/internal/transcript"
	"cadre/internal/trust"
)

// Options are the user's choices on the command line. Zero values choose the defaults.
type Options struct {
	// Dir is the working directory.
	Dir string
	// Trust lets the project's config and agents have their full effect.
	Trust bool

	Agent      string
	AgentsJSON string
	PluginDirs []string
	// Output is a file that the command writes to, which is no agent yet.
	Output fs.FileInfo
	// Models holds the conversation's model and then its fallbacks.
	Models []string

	Mode        policy.Mode
	Allow, Deny []policy.Rule
	Limits      agent.Limits

	// Resume is the id of a conversation to continue; Continue picks the latest.
	Resume   string
	Continue bool

	// NewID is the id that a new conversation is to have, and Servers are more MCP servers. Both are for an editor.
	NewID   string
	Servers []agent.MCPServer
}

// An App is cadre as it is set up for one project.
type App struct {
	Paths     config.Paths
	Config    *config.Config
	Providers *provider.Registry
	Store     *transcript.Store
	Trust     *trust.Ledger

	options Options
	// notes is the folder of the agents' notes.
	notes string
	// standIn, if set, is the model that every name stands for.
	standIn *llm.Model
}

// Open finds the project and reads the config. It writes nothing.
func Open(o Options) (*App, error) {
	paths, err := config.Locate(o.Dir, os.Getenv)
	if err != nil {
		return nil, err
	}
	app := &App{Paths: paths, Store: transcript.NewStore(paths.Records()), options: o, notes: filepath.Join(paths.Records(), "memory")}
	if err := app.load(); err != nil {
		return nil, err
	}
	return app, nil
}

// load reads the trust record and the config. The providers stay, with their connections, unless their settings have changed.
func (app *App) load() error {
	ledger, err := trust.Open(app.Paths.Records(), app.Paths.Project, app.options.Trust)
	if err != nil {
		return err
	}
	settings, err := config.Load(app.Paths, ledger.Grants)
	if err != nil {
		return err
	}
	if old := app.Config; old == nil || !reflect.DeepEqual(old.Providers, settings.Providers) || !reflect.DeepEqual(old.ModelAliases, settings.ModelAliases) {
		app.Providers = provider.NewRegistry(provider.Options{Providers: settings.Providers, Aliases: settings.ModelAliases, Getenv: os.Getenv, Dir: app.Paths.Dir})
	}
	settings.Servers = slices.Concat(app.options.Servers, settings.Servers)
	app.Config, app.Trust = settings, ledger
	return nil
}

// CatalogOptions says where the agents are.
func (app *App) CatalogOptions() catalog.Options {
	o := app.options
	return catalog.Options{Paths: app.Paths, AgentsJSON: o.AgentsJSON, PluginDirs: o.PluginDirs, Trusts: app.Trust.Grants, Output: o.Output}
}

// Notices returns what the user should know about the config.
func (app *App) Notices() []string {
	var notices []string
	for _, warning := range app.Config.Warnings {
		notices = append(notices, warning.Error())
	}
	for _, path := range app.Config.Withheld {
		notices = append(notices, path+" is not trusted as it stands, so only its restrictions apply; "+
			"`cadre trust` shows the rest and allows it, as --trust does for one run")
	}
	return notices
}

// Requests returns all that the project's files ask for, and an App that has granted it for now.
func Requests(o Options) (*App, []trust.Request, error) {
	o.Trust = true
	app, err := Open(o)
	if err != nil {
		return nil, nil, err
	}
	agents, err := app.directory()
	if err != nil {
		return nil, nil, err
	}
	requestForCommands(agents.Library)
	app.serverCardsOf(app.newHub(), agents) // which asks for what the servers need
	teams, err := team.Load(app.Paths, agents.Find)
	for _, t := range teams {
		if t.Err == nil {
			app.superviseUntrusted(t)
		}
	}
	return app, app.Trust.Requests(), err
}

// Requests is [Requests] for the options that the app has.
func (app *App) Requests() (*App, []trust.Request, error) { return Requests(app.options) }

// Revoke forgets the project's trust. It reads nothing, so no fault in a file can stop it.
func Revoke(o Options) error {
	paths, err := config.Locate(o.Dir, os.Getenv)
	if err != nil {
		return err
	}
	return trust.Revoke(paths.Records())
}
