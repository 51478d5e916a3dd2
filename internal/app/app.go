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
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/provider"
	"cadre/internal/tools/memory"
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

// With returns the app under other options for the same folder, as its config now stands. The two share their providers.
func (app *App) With(o Options) (*App, error) {
	other := *app
	other.options, other.Store = o, transcript.NewStore(app.Paths.Records())
	return &other, other.load()
}

// KeyVariables returns the environment variables that commands must not get, nor models see.
func (app *App) KeyVariables() []string {
	return append(app.Providers.KeyVariables(), app.Config.Search.KeyVariables()...)
}

func (app *App) notesOf(def *agent.Definition) memory.Notes {
	return memory.Of(app.notes, def.Name)
}

// Folders are those that tie text to one machine.
type Folders struct {
	config.Paths
	// Plugins holds those that --plugin-dir names.
	Plugins []string
}

// Folders returns the user's.
func (app *App) Folders() Folders {
	f := Folders{Paths: app.Paths}
	for _, dir := range app.options.PluginDirs {
		f.Plugins = append(f.Plugins, fsutil.Abs(app.Paths.Dir, dir))
	}
	return f
}
