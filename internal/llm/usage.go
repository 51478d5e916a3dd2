package llm

// Usage counts billed tokens. The four counts do not overlap.
type Usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

// Prompt returns the size of the request, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Output     float64 `json:"output"`
}

// Cost returns what u costs in US dollars. An unknown price gives zero.
func (p *Price) Cost(u Usage) float64 {
	if p == nil {
		return 0
	}
	return (p.Input*float64(u.Input) + p.CacheRead*float64(u.CacheRead) +
		p.CacheWrite*float64(u.CacheWrite) + p.Output*float64(u.Output)) / 1e6
}

// Estimates stand in where a provider has not counted.
const (
	BytesPerToken  = 4
	tokensPerImage = 1600 // about what the largest picture costs after the providers scale it
)

// EstimateTokens guesses the size of the message.
func (m *Message) EstimateTokens() int {
	bytes, images := 0, 0
	for _, b := range m.Blocks {
		switch {
		case b.Image != nil:
			images++
		case b.Thinking != nil:
			bytes += len(b.Thinking.Text)
		case b.Call != nil:
			bytes += len(b.Call.Name) + len(b.Call.Args)
		case b.Result != nil:
			bytes += len(b.Result.Text)
			images += len(b.Result.Images)
		default:
			bytes += len(b.Text)
		}
	}
	return 1 + bytes/BytesPerToken + images*tokensPerImage
}

// EstimateTokens guesses the size of the request.
func (r *Request) EstimateTokens() int {
	bytes := 0
	for _, section := range r.System {
		bytes += len(section)
	}
	for _, t := range r.Tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return bytes/BytesPerToken + r.Totals().Tokens
}
