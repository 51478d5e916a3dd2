package tui

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
	"cadre/internal/search"
	"cadre/internal/tui/console"
	"cadre/internal/view/ink"
)

const (
	maxOfferRows = 8
	maxOffers    = 50
	maxFiles     = 200_000
)

// A completion offers ways to finish the word before the cursor.
type completion struct {
	offers []offer
	chosen int
	// typed is the text before the cursor that the offers are for, and word its end, which one replaces.
	typed, word string
	// dismissed is text for which the user wants no offers.
	dismissed string
	// files lists the tree once for each mention, and is nil between them.
	files func() []string
	// matching says that files are being matched in the background.
	matching bool
}

type offer struct {
	text, args, about string
}

// complete brings the offers up to date with the editor.
func (s *screen) complete() {
	typed := s.editor.Before()
	if typed == s.typed && typed != s.dismissed {
		return
	}
	word := typed[strings.LastIndexAny(typed, " \t\n")+1:]
	if typed == "/" || word == "@" {
		s.reread()
	}
	s.typed, s.word, s.offers, s.chosen = typed, word, nil, 0
	if !strings.HasPrefix(word, "@") {
		s.files = nil
	}
	switch {
	case typed == s.dismissed || s.messaging():
		return
	case strings.HasPrefix(word, "@"):
		s.offers = matching(word, agentOffers("@", s.agents(agent.Primary)))
		s.matchFiles()
	case strings.HasPrefix(typed, "/"):
		s.offers = matching(word, s.commandOffers(strings.Fields(strings.TrimSuffix(typed, word))))
	}
	s.dismissed = ""
}

func agentOffers(prefix string, agents []*agent.Definition) (offers []offer) {
	for _, def := range agents {
		offers = append(offers, offer{text: prefix + def.Name, args: " ", about: def.Description})
	}
	return offers
}

// matching returns the offers that hold the word's letters in order, the best first.
func matching(word string, offers []offer) (found []offer) {
	if len(word) == 0 || word == "@" || word == "/" {
		return offers
	}
	texts := make([]string, len(offers))
	for i, o := range offers {
		texts[i] = o.text
	}
	for _, match := range fuzzy.Find(word, texts) {
		if o := offers[match.Index]; o.text == word {
			found = slices.Insert(found, 0, o)
		} else {
			found = append(found, o)
		}
	}
	return found
}

// matchFiles adds files to the offers. It works in the background, one word at a time, as a tree may be large.
func (s *screen) matchFiles() {
	if s.files == nil {
		s.files = listFiles(s.setup.Paths.Dir, s.setup.Paths.Project)
	}
	if s.matching {
		return
	}
	s.matching = true
	files, word := s.files, s.word
	s.background(func() func() {
		paths := files()
		if word != "@" {
			matches := fuzzy.Find(word[1:], paths)
			paths = nil
			for _, match := range matches[:min(len(matches), maxOffers)] {
				paths = append(paths, match.Str)
			}
		}
		return func() {
			switch s.matching = false; {
			case s.files == nil || s.typed == s.dismissed:
			case s.word != word:
				s.matchFiles()
			default:
				for _, path := range paths[:min(len(paths), maxOffers)] {
					s.offers = append(s.offers, fileOffer(path))
				}
			}
		}
	})
}

func fileOffer(path string) offer {
	if strings.ContainsAny(path, " \t") {
		return offer{text: `@"` + path + `"`, args: " "}
	}
	return offer{text: "@" + path, args: " "}
}

// listFiles returns a function that lists what is not ignored, the least deep first. It walks only once.
func listFiles(dir, project string) func() []string {
	var paths []string
	return func() []string {
		if paths != nil {
			return paths
		}
		for entry := range (search.Tree{Root: dir, Project: project}).Walk(context.Background()) {
			rel, _ := fsutil.Rel(dir, entry.Path)
			if rel = filepath.ToSlash(rel); entry.Type.IsDir() {
				rel += "/"
			}
			if paths = append(paths, rel); len(paths) == maxFiles {
				break
			}
		}
		depth := func(path string) int { return strings.Count(strings.TrimSuffix(path, "/"), "/") }
		slices.SortStableFunc(paths, func(a, b string) int { return depth(a) - depth(b) })
		return paths
	}
}

func (s *screen) pressInOffers(key console.Key) bool {
	if len(s.offers) == 0 {
		return false
	}
	chosen := s.offers[s.chosen]
	switch by := step(key, maxOfferRows); {
	case by != 0:
		s.chosen = (s.chosen + by%len(s.offers) + len(s.offers)) % len(s.offers)
	case key.Name == "esc":
		s.dismissed, s.offers = s.typed, nil
	case key.Name == "enter" && (chosen.text == s.word || s.word == ""):
		return false // there is nothing to finish
	case key.Name == "enter" && !needsArgs(chosen.args) && strings.HasPrefix(chosen.text, s.word):
		s.editor.Replace(len(s.word), chosen.text)
		return false
	case key.Name == "enter" && s.word[0] == '/' && !strings.HasPrefix(chosen.text, s.word) && s.chosen == 0:
		return false // a mistyped command gets its error, and runs no other
	case key.Name == "enter" && !strings.HasPrefix(chosen.text, s.word) && s.chosen == 0 && s.mentionsPath():
		return false // it is whole, whatever else has its letters
	case key.Name == "tab" && strings.HasSuffix(chosen.text, "/") && chosen.text != s.word: // a folder, to go on into
		s.editor.Replace(len(s.word), chosen.text)
		s.complete()
	case key.Name == "tab" || key.Name == "enter":
		s.editor.Replace(len(s.word), chosen.text+" ")
		s.complete()
	default:
		return false
	}
	return true
}

func needsArgs(args string) bool { return args != "" && args[0] != '[' }

func (s *screen) mentionsPath() bool {
	path, mentions := strings.CutPrefix(s.word, "@")
	_, err := os.Lstat(fsutil.Abs(s.setup.Paths.Dir, path))
	return mentions && path != "" && err == nil
}

func (s *screen) drawOffers() (rows []string) {
	from, to := around(s.chosen, min(maxOfferRows, s.height/3), len(s.offers))
	name := func(o offer) string {
		return strings.TrimSpace(ink.Line(o.text) + " " + ink.Faint.On(ink.Line(o.args)))
	}
	widest := 0
	for _, o := range s.offers[from:to] {
		if o.about != "" {
			widest = max(widest, min(ink.Width(name(o)), s.width/2))
		}
	}
	for i, o := range s.offers[from:to] {
		lead, shown := "  ", name(o)
		if from+i == s.chosen {
			lead, shown = ink.Magenta.On("▸ "), (ink.Bold + ink.Magenta).On(shown)
		}
		if o.about != "" {
			shown = ink.Pad(shown, widest) + "  " + ink.Faint.On(ink.Line(o.about))
		}
		rows = append(rows, lead+shown)
	}
	return rows
}
