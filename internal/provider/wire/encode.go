package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unique"

	"cadre/internal/llm"
)

// Stand-ins for content that an API would refuse.
const (
	NoContent = "(empty)"
	NoImage   = "(An image was left out here, because this model cannot see images.)"
)

// An Audience is what a message's encoding depends on, besides the format.
type Audience struct {
	Provider string
	TextOnly bool
}

// Encoding names the audience's variant of a format, for llm.Message.Encoded.
func (a Audience) Encoding(format string) unique.Handle[string] {
	if a.TextOnly {
		format += ",text"
	}
	return unique.Make(format + " " + a.Provider)
}

// Wrote reports whether m came from the audience's provider, which alone can read its reasoning.
func (a Audience) Wrote(m *llm.Message) bool { return strings.HasPrefix(m.Model, a.Provider+"/") }

// OrNoContent returns text, unless it is blank.
func OrNoContent(text string) string {
	if Blank(text) {
		return NoContent
	}
	return text
}

// Blank reports whether an API would take text for empty.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Unusual reports whether r is outside the letters, digits, _ and - that every API takes in names and ids.
func Unusual(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// ToolName returns a name that every API takes, for a call whose name the model may have made up.
func ToolName(name string) string {
	const longest = 64
	if name == "" {
		return "_"
	}
	name = strings.Map(func(r rune) rune {
		if Unusual(r) {
			return '_'
		}
		return r
	}, name)
	return name[:min(len(name), longest)]
}

// StandInID returns an id that every API takes, always the same for the same id.
func StandInID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

// CallID returns id, or its stand-in if it is long or has unusual characters.
func CallID(id string) string {
	const longest = 64
	if len(id) > longest || strings.ContainsFunc(id, Unusual) {
		return StandInID(id)
	}
	return id
}

// SystemText returns the sections of the system prompt as one text.
func SystemText(req *llm.Request) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(req.System), Blank), "\n\n")
}

// ResultText says in words what a format may have no field for.
func ResultText(r *llm.Result) string {
	const label = "Error"
	switch {
	case r.IsError && !strings.EqualFold(r.Text[:min(len(r.Text), len(label))], label):
		return label + ": " + OrNoContent(r.Text)
	case Blank(r.Text) && len(r.Images) > 0:
		return "The image follows."
	}
	return OrNoContent(r.Text)
}

// DataURL returns an image as a URL that holds it.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// NearestEffort returns the level closest to want, the higher of two, or "" if there is none.
func NearestEffort(want string, levels []string) string {
	scale := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	at := slices.Index(scale, want)
	for distance := 0; at >= 0 && distance < len(scale); distance++ {
		for _, i := range []int{at + distance, at - distance} {
			if i >= 0 && i < len(scale) && slices.Contains(levels, scale[i]) {
				return scale[i]
			}
		}
	}
	return ""
}

// OutputLimit lowers limit to what the model can write and its window has room for.
func OutputLimit(req *llm.Request, limit int) int {
	const least = 4096 // the prompt's size is only an estimate
	if req.Model.MaxOutput > 0 {
		limit = min(limit, req.Model.MaxOutput)
	}
	if req.Model.Window > 0 && limit > least {
		limit = min(limit, max(req.Model.Window-req.EstimateTokens(), least))
	}
	return limit
}
