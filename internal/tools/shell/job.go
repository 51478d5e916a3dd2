package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"cadre/internal/tool"
)

// maxRunningJobs is for each agent.
const maxRunningJobs = 32

type jobArgs struct {
	ID      int     `json:"id" alias:"job_id,job"`
	Action  string  `json:"action,omitempty" enum:"read,wait,stop"`
	Timeout float64 `json:"timeout,omitempty" help:"Seconds"`
}

// jobs holds the background commands. A job's id is its place among those of its
// agent, so no agent can name another's.
type jobs struct {
	mu      sync.Mutex
	byAgent map[string][]*job
}

type job struct {
	*execution
	stop    context.CancelFunc
	done    chan struct{}
	outcome outcome // set before done is closed
}

func (js *jobs) add(agent string, start func() (*execution, error)) (tool.Output, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	running := 0
	for _, j := range js.byAgent[agent] {
		if !j.ended() {
			running++
		}
	}
	if running >= maxRunningJobs {
		return tool.Output{}, fmt.Errorf("you have %d jobs running, which is the limit: wait for one, or stop one", running)
	}
	e, err := start()
	if err != nil {
		return tool.Output{}, err
	}
	// A job outlives the call that started it.
	ctx, stop := context.WithCancel(context.Background())
	j := &job{execution: e, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		if j.outcome = e.wait(ctx); ctx.Err() != nil {
			j.outcome = outcome{status: "stopped"}
		}
	}()
	if js.byAgent == nil {
		js.byAgent = map[string][]*job{}
	}
	js.byAgent[agent] = append(js.byAgent[agent], j)
	return tool.Output{Text: fmt.Sprintf("Started job %d. Use the job tool to read its output, wait for it or stop it.", len(js.byAgent[agent]))}, nil
}

func (js *jobs) find(agent string, id int) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	own := js.byAgent[agent]
	switch {
	case len(own) == 0:
		return nil, errors.New("you have no jobs: bash starts one with background, and they end when cadre does")
	case id < 1 || id > len(own):
		return nil, fmt.Errorf("there is no job %d: your latest is %d", id, len(own))
	}
	return own[id-1], nil
}

func (js *jobs) plan(env tool.Env, a jobArgs) (tool.Plan, error) {
	limit, err := timeLimit(a.Timeout, false)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{
		Summary: cmp.Or(a.Action, "read") + " " + strconv.Itoa(a.ID),
		Run: func(ctx context.Context, _ tool.Grant) (tool.Output, error) {
			j, err := js.find(env.AgentID, a.ID)
			if err != nil {
				return tool.Output{}, err
			}
			switch a.Action {
			case "stop":
				j.stop()
				<-j.done
				j.process.Stop() // its shell may have ended, and left something running
			case "wait":
				select {
				case <-j.done:
				case <-ctx.Done():
				case <-time.After(limit):
				}
			}
			output := j.report(j.state())
			output.Waited = a.Action == "wait" && !j.ended()
			return output, nil
		},
	}, nil
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) state() outcome {
	if !j.ended() {
		return outcome{status: "still running"}
	}
	return cmp.Or(j.outcome, outcome{status: "exit code 0"})
}
