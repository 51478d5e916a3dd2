package scripted

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	bytesPerToken  = 4
	tokensPerImage = 1600
)

// A request is what the formats have in common.
type request struct {
	model, system string
	turns         []turn // the user's only
	blocks        []block
	// markersOnly says that only prefixes that end at a marked block are cached.
	markersOnly bool
	wantsUsage  bool
}

// A turn is all that the user sent between two replies.
type turn struct {
	text, all  []string // without and with the results
	hasResults bool
}

func (t *turn) addText(text string) { t.text, t.all = append(t.text, text), append(t.all, text) }

func (t *turn) addResult(text string) { t.hasResults, t.all = true, append(t.all, text) }

// A block is a unit of the prompt cache.
type block struct {
	prefix [sha256.Size]byte // identifies the request up to the end of this block
	tokens int               // and this counts it
	marked bool
}

// addBlock appends a tool, a block or a message. Images are those inside it, as base64.
func (r *request) addBlock(v gjson.Result, images ...string) {
	previous := block{prefix: sha256.Sum256([]byte(r.model))}
	if n := len(r.blocks); n > 0 {
		previous = r.blocks[n-1]
	}
	var content []byte
	for key, value := range v.ForEach {
		if key.Str != "cache_control" {
			content = append(append(content, key.Raw...), value.Raw...)
		}
	}
	size := len(content)
	for _, data := range images {
		size += tokensPerImage*bytesPerToken - len(data)
	}
	r.blocks = append(r.blocks, block{
		prefix: sha256.Sum256(append(content, previous.prefix[:]...)),
		tokens: previous.tokens + 1 + size/bytesPerToken,
		marked: v.Get("cache_control").Exists(),
	})
}

func (r *request) tokens() int { return r.blocks[len(r.blocks)-1].tokens }

func (r *request) newest() string { return strings.Join(r.turns[len(r.turns)-1].all, "\n") }

func (r *request) prompt() string {
	var text []string
	for _, t := range r.turns {
		if !t.hasResults {
			text = nil
		}
		text = append(text, t.text...)
	}
	return strings.Join(text, "\n")
}

// A promptCache holds the prefixes of earlier requests.
type promptCache map[[sha256.Size]byte]bool

// use returns how a request's prompt is billed, and caches it.
func (c promptCache) use(r *request) Usage {
	const lookback = 20 // the blocks that Anthropic searches, from each marker back
	read, written := 0, 0
	for i, b := range r.blocks {
		reachable := !r.markersOnly || slices.ContainsFunc(r.blocks[i:min(i+lookback, len(r.blocks))], func(b block) bool { return b.marked })
		if reachable && c[b.prefix] {
			read = b.tokens
		}
		if b.marked {
			written = b.tokens
		}
		if b.marked || !r.markersOnly {
			c[b.prefix] = true
		}
	}
	written = max(written-read, 0)
	return Usage{Input: r.tokens() - read - written, CacheRead: read, CacheWrite: written}
}

// parseBody checks what the APIs of Anthropic and OpenAI demand of a body, whose history is the named list.
func parseBody(body []byte, history string) (gjson.Result, *rejection) {
	root := gjson.ParseBytes(body)
	switch {
	case !utf8.Valid(body) || !gjson.ValidBytes(body) || !root.IsObject():
		return root, invalid("The request body is not valid JSON")
	case root.Get("model").Str == "":
		return root, invalid("model: Field required")
	case root.Get(history+".#").Int() == 0:
		return root, invalid("%s: at least one message is required", history)
	case !root.Get("stream").Bool():
		return root, invalid("stream: this server only streams")
	}
	return root, nil
}

// unknownField returns a key of v that is not among the known, which have spaces between them.
func unknownField(v gjson.Result, known string) string {
	for key := range v.ForEach {
		if !slices.Contains(strings.Fields(known), key.Str) {
			return key.Str
		}
	}
	return ""
}

// identifier reports whether s matches ^[a-zA-Z0-9_-]{1,longest}$.
func identifier(s string, longest int) bool {
	return s != "" && len(s) <= longest && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func validImage(mediaType, data string) bool {
	const largest = 5 << 20
	image, err := base64.StdEncoding.DecodeString(data)
	return err == nil && len(data) <= largest && http.DetectContentType(image) == mediaType &&
		slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// contentBlocks returns content as a list, of which a string is the short form.
func contentBlocks(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + `}`)}
	}
	return content.Array()
}

// A ledger follows the calls of a conversation.
type ledger struct {
	seen map[string]bool
	open []string
}

// call reports whether id is new.
func (l *ledger) call(id string) bool {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	fresh := !l.seen[id]
	l.seen[id], l.open = true, append(l.open, id)
	return fresh
}

// answer reports whether id was waiting for its result.
func (l *ledger) answer(id string) bool {
	i := slices.Index(l.open, id)
	if i >= 0 {
		l.open = slices.Delete(l.open, i, i+1)
	}
	return i >= 0
}
