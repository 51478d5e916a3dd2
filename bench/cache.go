//go:build linux

package main

import (
	"fmt"
	"strings"

	"cadre/internal/scripted"
)

// A wireFormat comes with a model that is reached through it.
type wireFormat struct{ api, title, model string }

func wireFormats() []wireFormat {
	return []wireFormat{
		{"anthropic", "Messages", "anthropic/claude-sonnet-4-6"},
		{"chat", "Chat Completions", "openai/gpt-4.1"},
		{"responses", "Responses", "azure/gpt-6-sol"},
		{"gemini", "Gemini", "gemini/gemini-4-argon"},
	}
}

// A reuse is how much of some requests had been sent before, in percent. Bytes counts the longest prefix
// that each shares with an earlier one. Tokens counts what the strict server's cache gave, by its API's rules.
type reuse struct{ bytes, tokens float64 }

func (r reuse) String() string { return fmt.Sprintf("%.1f%%; %.1f%%", r.bytes, r.tokens) }

// reuseOf measures the requests from one index up to another.
func reuseOf(server *scripted.Server, from, to int) reuse {
	requests, billed := server.Requests(), server.Billed()
	var shared, sent, cached, tokens int
	for i := from; i < to; i++ {
		longest := 0
		for _, earlier := range requests[:i] {
			longest = max(longest, commonPrefix(earlier, requests[i]))
		}
		shared, sent = shared+longest, sent+len(requests[i])
		cached, tokens = cached+billed[i].CacheRead, tokens+billed[i].Input+billed[i].CacheRead+billed[i].CacheWrite
	}
	return reuse{100 * float64(shared) / float64(sent), 100 * float64(cached) / float64(tokens)}
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

const cacheTurns, cacheSiblings = 60, 8

// busyTurns think, speak and call several tools. Some have more blocks than Anthropic searches back from a marker.
func busyTurns(s *site) (replies []scripted.Reply) {
	for i := range cacheTurns {
		name := fmt.Sprintf("f%d.txt", i)
		s.write(name, strings.Repeat("A line with <marks> & \"quotes\", and a café.\n", 20))
		reply := calls(1, "read", args{"path": name})
		switch i % 20 {
		case 5:
			reply = calls(1, "write", args{"path": "new/" + name, "content": "<new> & é\n"})
		case 10:
			reply = calls(25, "glob", args{"pattern": name})
		case 15:
			reply = calls(1, "read", args{"path": "missing/" + name})
		}
		reply.Thinking, reply.Text = "Next is "+name, "I will look at <"+name+">."
		replies = append(replies, reply)
	}
	return replies
}

// cacheReuse holds a long conversation, resumes it in another process and mode, and has it start children with different tasks.
func cacheReuse(s *site, f wireFormat) (turns, resume, siblings reuse) {
	var fanOut scripted.Reply
	for i := range cacheSiblings {
		fanOut.Calls = append(fanOut.Calls, scripted.Call{Name: "task", Args: args{"prompt": fmt.Sprint("Look at part ", i)}})
	}
	replies := append(busyTurns(s), scripted.Reply{Text: done}, fanOut, scripted.Reply{Text: done, Times: cacheSiblings + 1})
	server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{{Replies: replies}}})
	defer server.Close()
	s.aim(server.URL, f.model)
	s.cadre(done, "run", "--mode", "auto", "Work")
	s.cadre(done, "run", "--continue", "--mode", "normal", "More")
	if len(server.Faults()) > 0 || server.Unused() > 0 {
		fail("%d replies are left, and the faults are %q", server.Unused(), server.Faults())
	}
	const resumed = cacheTurns + 1
	return reuseOf(server, 0, resumed), reuseOf(server, resumed, resumed+1), reuseOf(server, resumed+2, resumed+1+cacheSiblings)
}

func (b *bench) cacheTable() table {
	t := table{{"API", fmt.Sprintf("All of %d turns", cacheTurns), "The first request of their resume", "A child's first request, after a sibling's"}}
	for _, f := range wireFormats() {
		if name := "cache/" + f.api; b.picked.MatchString(name) {
			b.attempt(name, func() {
				b.visit(0, func(s *site) {
					turns, resume, siblings := cacheReuse(s, f)
					t = append(t, []string{f.title, turns.String(), resume.String(), siblings.String()})
				})
			})
		}
	}
	return t
}
