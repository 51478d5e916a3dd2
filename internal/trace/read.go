package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"cadre/internal/document"
	"cadre/internal/event"
	"cadre/internal/policy"
)

// Name and Version identify the format. The version rises with any change that an older release would misread.
const (
	Name    = "cadre trace"
	Version = 1
)

// maxDepth is well above the cap on nested agents.
const maxDepth = 16

// Read returns the trace in a file. Its error names the place of the fault.
func Read(path string) (*Trace, error) {
	format := document.Format{Name: Name, Version: Version, Remake: "make one with `cadre agent record NAME --task TASK > trace.json`"}
	t := new(Trace)
	if err := format.Read(path, t); err != nil {
		return nil, err
	}
	if err := t.Check(); err != nil {
		return nil, format.Fault(path, err.Error())
	}
	return t, nil
}

// Check makes sure that a decoded trace has all that its readers rely on.
func (t *Trace) Check() error {
	switch {
	case t.Task == "":
		return errors.New("task is missing")
	case t.Run == nil:
		return errors.New("run is missing")
	case slices.Contains(t.Agents, nil):
		return errors.New("agents holds a null")
	case t.Terms.Dir != "" && !filepath.IsLocal(t.Terms.Dir):
		return errors.New("terms.dir is outside the project")
	case !slices.Contains([]policy.Mode{policy.Normal, policy.Auto, policy.Plan}, t.Terms.Mode):
		return fmt.Errorf("terms.mode cannot be %.40q", t.Terms.Mode)
	}
	if err := t.checkRun(t.Run, 0); err != nil {
		return fmt.Errorf("run.%w", err)
	}
	runs := len(t.Run.Tree())
	if i := slices.IndexFunc(t.Order, func(b Beat) bool { return b.Run >= runs }); i >= 0 {
		return fmt.Errorf("order names run %d, and there are only %d", t.Order[i].Run, runs)
	}
	return nil
}

func (t *Trace) checkRun(r *Run, depth int) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("id: agents are nested more than %d deep", maxDepth)
	case r.ID == "" || r.ID[0] != 'a' || Placeholders().FindString(r.ID) != r.ID:
		return fmt.Errorf("id cannot be %.40q", r.ID)
	case t.Agent(r.Agent) == nil:
		return fmt.Errorf("agent is %.40q, which is not among the trace's agents", r.Agent)
	case !slices.Contains([]event.Status{event.Completed, event.Failed, event.Limit, event.Interrupted}, r.Status):
		return fmt.Errorf("status cannot be %.40q", r.Status)
	}
	for i, step := range r.Steps {
		if step == nil || step.Type != Reply && step.Type != Opening && (len(step.Calls) > 0 || step.Type != Note && step.Type != Compaction) {
			return fmt.Errorf("steps[%d] is not an opening, a reply, a note or a compaction", i)
		}
		for j, call := range step.Calls {
			if err := t.checkCall(call, depth); err != nil {
				return fmt.Errorf("steps[%d].calls[%d].%w", i, j, err)
			}
		}
	}
	return nil
}

func (t *Trace) checkCall(c *Call, depth int) error {
	var args bytes.Buffer
	if c == nil || json.Compact(&args, c.Args) != nil || args.Bytes()[0] != '{' {
		return errors.New("args must be an object")
	}
	c.Args = args.Bytes()
	if !slices.Contains([]Verdict{"", Allowed, Approved, Refused, Unanswered}, c.Gate) {
		return fmt.Errorf("gate cannot be %.40q", c.Gate)
	}
	if c.Child != nil {
		if err := t.checkRun(c.Child, depth+1); err != nil {
			return fmt.Errorf("child.%w", err)
		}
	}
	return nil
}
