package app

import (
	"os"

	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/team"
	"cadre/internal/trust"
)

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

// requestForCommands puts what the project's commands and skills ask for before the trust ledger.
func requestForCommands(library *catalog.Library) {
	for t := range library.Commands() {
		if t.Err == nil {
			t.Granted()
		}
	}
}
