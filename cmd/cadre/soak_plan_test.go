//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"cadre/internal/scripted"
)

// A sound file of the soak's project is the filler, a line for each edit, and the last line.
const (
	fillerLine, fillerLines = "a line of filler, so that a write takes many pages\n", 600
	lastLine                = "the end\n"
)

func soundFile() string { return strings.Repeat(fillerLine, fillerLines) + lastLine }

// A plan is a script for random trees of agents. Each call that has an effect leaves a mark of its own.
type plan struct {
	random *rand.Rand
	hasMCP bool
	// faulty has the server cut streams and refuse requests.
	faulty bool

	conversations []scripted.Conversation
	// requests is the fewest that the trees take, and failures is how many of those get no whole reply.
	requests, failures int
	// logged holds the marks that go to $LOG, and written those that go to the project's files.
	logged, written []string
}

const tokensPerReply = 7

func usage() *scripted.Usage { return &scripted.Usage{Input: 100, Output: tokensPerReply} }

func (p *plan) script() scripted.Script {
	rest := scripted.Conversation{Replies: []scripted.Reply{{Text: "Heard.", Usage: usage(), Times: -1}}}
	return scripted.Script{Conversations: append(p.conversations, rest)}
}

// agent adds an agent that edits file, with its descendants, and returns its prompt.
func (p *plan) agent(name, file string, depth int) string {
	var replies []scripted.Reply
	for turn := range 1 + p.random.IntN(2) {
		reply := scripted.Reply{Usage: usage()}
		for i := range 1 + p.random.IntN(3) {
			reply.Calls = append(reply.Calls, p.call(fmt.Sprintf("%s-%d%d", name, turn, i), file, depth))
		}
		if p.faulty && p.random.IntN(4) == 0 {
			replies = append(replies, p.failure(reply))
		}
		replies = append(replies, reply)
	}
	replies = append(replies, scripted.Reply{Text: "Done.", Usage: usage()})
	prompt := "Job [" + name + "]"
	p.requests += len(replies)
	p.conversations = append(p.conversations, scripted.Conversation{When: prompt, Replies: replies})
	return prompt
}

// failure has the calls of the reply that follows it, so one that ran would leave its mark twice.
func (p *plan) failure(reply scripted.Reply) scripted.Reply {
	p.failures++
	reply.Headers = map[string]string{"retry-after-ms": "1"}
	switch p.random.IntN(3) {
	case 0:
		reply.Cut = true
	case 1:
		reply.Error = "Overloaded"
	default:
		reply.Status = []int{429, 500, 529}[p.random.IntN(3)]
	}
	return reply
}

func (p *plan) call(mark, file string, depth int) scripted.Call {
	log := func() string {
		p.logged = append(p.logged, mark)
		return "echo " + mark + ` >> "$LOG"`
	}
	switch kind := p.random.IntN(10); {
	case kind < 3 && depth > 0:
		args := object{"background": p.random.IntN(2) == 0}
		if kind == 0 {
			args["isolation"], file = "worktree", []string{"apart", "shared"}[p.random.IntN(2)]
		}
		args["prompt"] = p.agent(mark, file, depth-1)
		return scripted.Call{Name: "task", Args: args}
	case kind == 3:
		lingering := []string{"sleep 300", "setsid sleep 300", "setsid env -i HOME=\"$HOME\" sleep 300"}[p.random.IntN(3)]
		return scripted.Call{Name: "bash", Args: object{"command": lingering + " & " + log()}}
	case kind == 4:
		return scripted.Call{Name: "bash", Args: object{"command": "echo " + mark + ` >> "$LOG"; sleep 300`, "background": true}}
	case kind == 5 && p.hasMCP:
		p.logged = append(p.logged, mark)
		return scripted.Call{Name: "mcp__toy__echo", Args: object{"text": mark}}
	case kind == 6:
		p.written = append(p.written, mark)
		return scripted.Call{Name: "write", Args: object{"path": "made/" + mark, "content": strings.Replace(soundFile(), lastLine, mark+"\n"+lastLine, 1)}}
	case kind > 6:
		p.written = append(p.written, mark)
		return scripted.Call{Name: "edit", Args: object{"path": file, "old_string": lastLine, "new_string": mark + "\n" + lastLine}}
	}
	return scripted.Call{Name: "bash", Args: object{"command": log()}}
}
