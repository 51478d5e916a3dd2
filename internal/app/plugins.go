package app

import (
	"slices"

	"cadre/internal/catalog"
	"cadre/internal/plugin"
)

// Plugins returns the user's plugins.
func (app *App) Plugins() plugin.Store { return plugin.NewStore(app.Paths.CadreHome) }

// ReviewInstalled reads all of an installed plugin.
func (app *App) ReviewInstalled(in plugin.Installed) (*plugin.Plugin, catalog.Review, error) {
	p, err := app.Plugins().Open(in)
	if err != nil {
		return nil, catalog.Review{}, err
	}
	review, err := catalog.ReviewPlugin(app.CatalogOptions(), *p)
	return p, review, err
}

// Review reads all of a candidate, and notes in it what it asks for. The user has agreed to that
// if it is nothing, or if they agreed to as much in the old version, and no program has changed since.
func (app *App) Review(c *plugin.Candidate) (catalog.Review, error) {
	review, err := catalog.ReviewPlugin(app.CatalogOptions(), *c.Plugin)
	isNew := func(ask string) bool { return !slices.Contains(c.Old.Asks, ask) }
	c.Asks = review.Asks
	c.Agreed = len(c.Asks) == 0 || c.Old != nil && c.Old.Agreed && c.Old.Programs == c.Programs && !slices.ContainsFunc(c.Asks, isNew)
	return review, err
}
