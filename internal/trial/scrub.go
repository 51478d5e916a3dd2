package trial

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/trace"
)

// A scrubber takes from text all that ties it to one run or one machine.
type scrubber struct {
	redact  func(string) string
	temp    *regexp.Regexp
	folders []folder // the longest first
	ids     *strings.Replacer
}

type folder struct{ path, placeholder string }

// foldersOf returns the folders of the user's own.
func foldersOf(p app.Folders) []folder {
	folders := []folder{{p.Project, trace.Project}, {p.CadreHome, trace.CadreHome}, {p.Home, trace.Home}}
	for i, dir := range p.Plugins {
		resolved, _ := fsutil.Resolve(dir) // it has been loaded
		folders = append(folders, folder{resolved, trace.Plugin(i)}, folder{dir, trace.Plugin(i)})
	}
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

// tempPrefix is the path of each of cadre's temporary folders, less its number.
func tempPrefix() string {
	dir, _ := fsutil.Resolve(os.TempDir()) // if this fails, there are none
	return filepath.Join(dir, "cadre-")
}

func newScrubber(redact func(string) string, folders []folder, ids map[string]string) *scrubber {
	var pairs []string
	for id, number := range ids {
		pairs = append(pairs, id, number)
	}
	s := &scrubber{redact: redact, temp: regexp.MustCompile(regexp.QuoteMeta(tempPrefix()) + `\d+\b`), ids: strings.NewReplacer(pairs...)}
	for _, f := range folders {
		if f.path != "" && f.path != filepath.Dir(f.path) {
			for _, spelling := range spellings(f.path) {
				s.folders = append(s.folders, folder{spelling, f.placeholder})
			}
		}
	}
	slices.SortStableFunc(s.folders, func(a, b folder) int { return len(b.path) - len(a.path) })
	return s
}

// spellings returns a path as it is, and as a string literal, a URL and a shell would have it.
func spellings(path string) []string {
	literal := strconv.Quote(path)
	var escaped strings.Builder
	for _, r := range path {
		if strings.ContainsRune(" '\"\\()[]{}&;|<>*?$`!#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	all := []string{path, literal[1 : len(literal)-1], (&url.URL{Path: path}).EscapedPath(), escaped.String(), strings.ReplaceAll(path, "'", `'\''`)}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Portable returns a function that takes the user's folders out of text.
func Portable(p app.Folders) func(string) string {
	return newScrubber(strings.Clone, foldersOf(p), nil).string
}

func (s *scrubber) string(text string) string {
	for _, f := range s.folders {
		text = replacePath(text, f.path, f.placeholder)
	}
	if strings.Contains(text, "cadre-") {
		text = s.temp.ReplaceAllLiteralString(text, trace.Temp)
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

// mapStrings applies f to each string in some JSON, names included, and writes it with no more escapes than it needs.
func mapStrings(encoded json.RawMessage, f func(string) string) json.RawMessage {
	var done bytes.Buffer
	encoder := event.NewEncoder(&done)
	for rest := string(encoded); ; {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return append(done.Bytes(), rest...)
		}
		value := gjson.Parse(rest[start:])
		done.WriteString(rest[:start])
		_ = encoder.Encode(f(value.Str)) // a string, to memory
		done.Truncate(done.Len() - len("\n"))
		rest = rest[start+len(value.Raw):]
	}
}

// scrubAgain applies today's scrubbing to all that is compared in a trace. Text that was
// harmless where it was recorded, such as /app, may be a folder or a secret here.
func scrubAgain(t *trace.Trace, scrub func(string) string) {
	again := func(text *trace.Text) { *text = trace.Text(scrub(string(*text))) }
	for _, a := range t.Agents {
		again(&a.Prompt)
		for _, fields := range []map[string]trace.Text{a.Told, a.Bounds} {
			for key, text := range fields {
				fields[key] = trace.Text(trace.Relative(scrub(string(text))))
			}
		}
	}
	for _, run := range t.Run.Tree() {
		again(&run.Answer)
		for _, call := range run.Calls() {
			if call.Args = mapStrings(call.Args, scrub); strings.EqualFold(call.Tool, "skill") {
				again(&call.Result)
			}
		}
	}
	for i := range t.Files {
		again(&t.Files[i].Diff)
	}
}
