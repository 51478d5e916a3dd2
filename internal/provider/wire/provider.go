package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"cadre/internal/llm"
)

// A Format translates requests for one model into a wire format.
type Format interface {
	// Choose returns the part of the request's sampling that the model is known or assumed to take.
	Choose(req *llm.Request) llm.Sampling
	// FallbackLimit is the output limit to ask for when the server refuses a larger one. Zero asks for none.
	FallbackLimit() int
	Encode(s *Service, req *llm.Request, options Options) Exchange
}

// Options are the parts of a request that can be given up if the server refuses them.
type Options struct {
	llm.Sampling
	Lacks
}

// Lacks are what a model cannot do. Once found, they are remembered.
type Lacks struct {
	// TextOnly puts a note in the place of each image.
	TextOnly bool
	// NoSummary asks for no readable account of the reasoning, and NoReasoning for none at all.
	NoSummary, NoReasoning bool
}

// NewProvider returns the provider of one model at s. TextOnly says that the model is known to take no images.
func NewProvider(s *Service, format Format, textOnly bool) llm.Provider {
	p := &provider{service: s, format: format}
	p.lacks.Store(Lacks{TextOnly: textOnly})
	return p
}

type provider struct {
	service *Service
	format  Format
	lacks   atomic.Value // of Lacks
}

// Complete implements llm.Provider. No table knows every model, so a request
// that is refused for one of its Options is put again without it.
func (p *provider) Complete(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	options := Options{p.format.Choose(req), p.lacks.Load().(Lacks)}
	for corrections := 0; ; corrections++ {
		draft := &Draft{onDelta: onDelta}
		err := p.service.post(ctx, p.format.Encode(p.service, req, options), draft)
		if err == nil {
			p.lacks.Store(options.Lacks)
			return draft.reply(req), nil
		}
		f, ok := errors.AsType[*failure](err)
		if !ok {
			return nil, err
		}
		const maxCorrections = 6 // one for each option
		if corrections == maxCorrections || len(draft.parts) > 0 || !options.correct(f, p.format.FallbackLimit()) {
			return nil, p.service.explain(f)
		}
	}
}

// correct gives up the option that the server objects to, and reports whether there was one.
func (o *Options) correct(f *failure, fallbackLimit int) bool {
	switch {
	case !o.TextOnly && f.mentions("image input", "support image", "support multimodal", "not a multimodal", "image_url is only", "variant `image_url`"):
		o.TextOnly = true
	case f.status != http.StatusBadRequest && f.status != http.StatusUnprocessableEntity, f.kind == llm.StaleReasoning:
		return false
	case !o.NoSummary && f.mentions("reasoning summar", "reasoning.summary", "include_thoughts", "thinking is not supported"):
		o.NoSummary = true
	case !o.NoReasoning && f.mentions("encrypted content is not supported"):
		o.NoReasoning = true
	case o.Temperature != nil && f.mentions("temperature"):
		o.Temperature = nil
	case o.Effort != "" && f.mentions("effort", "thinking", "output_config"):
		o.Effort = ""
	case f.mentions("max_tokens", "max_completion_tokens", "max_new_tokens", "max_output_tokens", "maxoutputtokens", "the completion", "in the output", "output tokens"):
		limit := fallbackLimit
		if room := roomLeft(f.evidence); room > 0 {
			limit = room
		}
		if limit >= o.MaxOutputTokens {
			return false
		}
		o.MaxOutputTokens = limit
	default:
		return false
	}
	return true
}

// roomLeft reads the largest output limit that would do from Anthropic's two
// complaints about it. It returns zero if that is unknown or too small to be of use.
func roomLeft(evidence string) int {
	const least = 256
	var prompt, asked, allowed int
	if _, sum, ok := strings.Cut(evidence, "context limit: "); ok {
		_, _ = fmt.Sscanf(sum, "%d + %d > %d", &prompt, &asked, &allowed)
	} else {
		_, _ = fmt.Sscanf(evidence, "max_tokens: %d > %d", &asked, &allowed)
	}
	if allowed-prompt < least {
		return 0
	}
	return allowed - prompt
}
