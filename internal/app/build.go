package app

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
)

// release is set by the linker, for a packaged build.
var release string

// A Build says which cadre this is. Commit and Date are empty unless it was built in a git checkout.
type Build struct{ Version, Commit, Date string }

// ThisBuild reads what the Go toolchain has noted in the binary. The date is the commit's.
func ThisBuild() Build {
	b := Build{Version: cmp.Or(release, "devel")}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	if version, tagged := strings.CutPrefix(info.Main.Version, "v"); tagged {
		b.Version = cmp.Or(release, version)
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.time":
			b.Date = setting.Value
		}
	}
	return b
}

func (b Build) String() string {
	if b.Commit == "" {
		return b.Version + " (commit unknown)"
	}
	return fmt.Sprintf("%s (commit %.12s, %s)", b.Version, b.Commit, b.Date)
}
