package trial

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/config"
	"cadre/internal/trace"
)

// A scrubber takes from text all that ties it to one run or one machine.
type scrubber struct {
	redact  func(string) string
	folders []folder // the longest first
	ids     *strings.Replacer
}

type folder struct{ path, placeholder string }

// foldersOf returns the folders of the user's own.
func foldersOf(p config.Paths) []folder {
	folders := []folder{{p.Project, trace.Project}, {p.CadreHome, trace.CadreHome}, {p.Home, trace.Home}}
	// A shell may know the project by a path that goes through a link.
	if typed, err := os.Getwd(); err == nil {
		for ; typed != filepath.Dir(typed); typed = filepath.Dir(typed) {
			if resolved, _ := filepath.EvalSymlinks(typed); resolved == p.Project && typed != p.Project {
				folders = append(folders, folder{typed, trace.Project})
			}
		}
	}
	return folders
}

func newScrubber(redact func(string) string, folders []folder, ids map[string]string) *scrubber {
	var pairs []string
	for id, number := range ids {
		pairs = append(pairs, id, number)
	}
	folders = slices.DeleteFunc(folders, func(f folder) bool { return f.path == "" || f.path == filepath.Dir(f.path) })
	slices.SortStableFunc(folders, func(a, b folder) int { return len(b.path) - len(a.path) })
	return &scrubber{redact, folders, strings.NewReplacer(pairs...)}
}

func (s *scrubber) string(text string) string {
	for _, f := range s.folders {
		text = replacePath(text, f.path, f.placeholder)
	}
	return s.redact(s.ids.Replace(text))
}

func (s *scrubber) text(text string) trace.Text { return trace.Text(s.string(text)) }

// replacePath replaces only whole paths: /app is not in /application or src/app.
func replacePath(text, path, with string) string {
	inName := func(b byte) bool {
		return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	// One with several parts cannot be the end of another by chance, and may follow a flag such as -I.
	isDistinct := strings.Count(filepath.ToSlash(path), "/") > 1
	var done strings.Builder
	for {
		before, after, found := strings.Cut(text, path)
		if !found && done.Len() == 0 {
			return text
		} else if !found {
			return done.String() + text
		}
		continues := before != "" && !isDistinct && (inName(before[len(before)-1]) || before[len(before)-1] == '.')
		if done.WriteString(before); continues || after != "" && inName(after[0]) {
			done.WriteString(path)
		} else {
			done.WriteString(with)
		}
		text = after
	}
}

// mapStrings applies f to each string in some JSON, names included, and leaves the rest as it is.
func mapStrings(encoded json.RawMessage, f func(string) string) json.RawMessage {
	var done []byte
	for rest := string(encoded); ; {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return append(done, rest...)
		}
		value := gjson.Parse(rest[start:])
		done, rest = append(done, rest[:start]...), rest[start+len(value.Raw):]
		if changed := f(value.Str); changed != value.Str {
			done = gjson.AppendJSONString(done, changed)
		} else {
			done = append(done, value.Raw...)
		}
	}
}
