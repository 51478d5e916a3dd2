package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/tools/question"
	"cadre/internal/workspace"
)

// An outfitter equips the agents that work on one prompt.
type outfitter struct {
	*Conversation
	agents     directory
	box        toolbox
	delegation *delegate.Factory
	// models are the conversation's.
	models lineup
	// toolsByTree holds the sharedTools of each copy of the project.
	toolsByTree sync.Map
	// recorder is set as the root gets its prompt, unless nothing is to be undone.
	recorder *workspace.Recorder
}

// equip gives an agent its models, tools and processors.
func (o *outfitter) equip(ctx context.Context, a *engine.Agent) (kit engine.Kit, err error) {
	def, models := a.Definition, o.models
	if a.Parent != nil && len(def.Models) > 0 {
		if models, err = o.app.ownModels(def, models.models[0]); err != nil {
			return kit, fmt.Errorf("%s cannot start, on the model that %s names: %w", def.Name, cmp.Or(def.Path, "it"), err)
		}
	}
	stages := slices.Concat(o.agents.Hooks(a.Parent == nil), inheritedGuards(a), def.Processors)
	if kit.Processors, err = o.processors.Pipeline(def, o.unplayed(def, stages)); err != nil {
		return kit, err
	}
	if def.Isolation == agent.Worktree && !a.Authority.ReadOnly() { // one that changes nothing needs no copy
		kit.Processors = slices.Insert(kit.Processors, 0, o.isolate(a))
	}
	shared := o.tools
	if inCopy, ok := o.toolsByTree.Load(a.Project); ok {
		shared = inCopy.([]tool.Tool)
	}
	kit.Models = models.models
	if def.Memory {
		kit.Processors = append(kit.Processors, o.app.notesOf(def).Processor())
	}
	if err := o.addSkills(a, &kit); err != nil { // first, since a command may change what the agent is allowed
		return kit, err
	}
	var ask question.Asker
	if o.face.Ask != nil {
		ask = o.asker(a)
	}
	missing := o.startServers(a)
	tools, said := o.box.toolsOf(ctx, a, shared, o.delegation.New(a), ask)
	kit.Tools = tools
	for _, notice := range slices.Concat(models.notices, missing, said) {
		if o.isNews(notice) {
			kit.Notices = append(kit.Notices, notice)
		}
	}
	if o.trial != nil {
		o.trial.Outfit(a, &kit, stages)
	} else {
		o.record(a, &kit, stages)
	}
	return kit, nil
}

// inheritedGuards returns the ancestors' guards on calls. They bind as their denials do,
// so that delegating is no way around them.
func inheritedGuards(a *engine.Agent) (guards []agent.Processor) {
	for child := a; child.Parent != nil; child = child.Parent {
		if parent := child.Parent.Definition; !parent.Profile.Spawn.Frees(child.Definition.Name) {
			for _, p := range parent.Processors {
				known := func(q agent.Processor) bool { return q.Origin == p.Origin && q.Command == p.Command }
				if p.On == agent.OnPreTool && !slices.ContainsFunc(guards, known) && !slices.ContainsFunc(a.Definition.Processors, known) {
					guards = append(guards, p)
				}
			}
		}
	}
	return guards
}
