package app

import (
	"os"
	"slices"

	"cadre/internal/fsutil"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
)

// gate returns the gate for this project and the user's rules.
func (app *App) gate(denials ...policy.Rule) *policy.Gate {
	permissions := app.Config.Permissions
	permissions.Deny = slices.Concat(permissions.Deny, denials)
	permissions.Allow = slices.Concat(permissions.Allow, app.options.Allow, app.Trust.Always())
	return policy.NewGate(policy.Setting{
		Project: app.Paths.Project, Home: app.Paths.Home, CadreHome: app.Paths.CadreHome,
		Permissions: permissions, CanConfine: sandbox.CanConfine(), Resolve: fsutil.Resolve, IsDir: isDir,
		Exists: func(path string) bool { _, err := os.Lstat(path); return err == nil },
	})
}

// gateFor is gate with what the plugins deny of their servers' tools.
func (app *App) gateFor(agents directory) *policy.Gate {
	_, denials := agents.Servers()
	return app.gate(denials...)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// rootAuthority returns that of an agent which answers to the user alone.
func (app *App) rootAuthority(profile policy.Profile, mode policy.Mode) policy.Authority {
	return policy.Authority{Profile: profile, Inherited: policy.Bounds{UserDeny: app.options.Deny}, Mode: mode}
}
