package llm

// Totals are what a turn must know of all the messages before it.
type Totals struct {
	// Tokens is an estimate.
	Tokens  int
	callIDs map[string]bool
}

// Add counts a message in.
func (t *Totals) Add(m *Message) {
	t.Tokens += m.EstimateTokens()
	for _, b := range m.Blocks {
		if b.Call == nil {
			continue
		}
		if t.callIDs == nil {
			t.callIDs = map[string]bool{}
		}
		t.callIDs[b.Call.ID] = true
	}
}

// HasCall reports whether a call's id is taken.
func (t *Totals) HasCall(id string) bool { return t.callIDs[id] }

// Totals returns those of the request's messages.
func (r *Request) Totals() *Totals {
	if r.Running != nil {
		return r.Running
	}
	totals := new(Totals)
	for _, m := range r.Messages {
		totals.Add(m)
	}
	return totals
}
