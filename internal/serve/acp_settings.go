package serve

import (
	"slices"

	"github.com/coder/acp-go-sdk"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/policy"
	"cadre/internal/view"
)

const agentOption, modeOption, modelOption acp.SessionConfigId = "agent", "permissions", "model"

// settings are what the editor's user can choose. The first is the agent, which the protocol calls a mode.
type settings []*acp.SessionConfigOptionSelect

// settings returns those of the next prompt. To have no model is no fault here, so that one can be chosen; a prompt says how.
func (s *session) settings() (settings, error) {
	setup, err := s.App()
	var roster *app.Roster
	if err == nil {
		roster, err = setup.Roster(false)
	}
	if err != nil {
		return nil, failed(err)
	}
	terms, err := s.TermsBy(roster)
	if terms.Agent == nil {
		return nil, failed(err)
	}
	var agents, models acp.SessionConfigSelectOptionsUngrouped
	for _, def := range roster.Pickable(agent.Subagent) {
		agents = append(agents, value(def.Name, def.Name, def.Description))
	}
	for name, m := range setup.ReadyModels() {
		models = append(models, value(name, name, view.ModelFacts(m)))
	}
	model := "none"
	if terms.Model != nil {
		model = terms.Model.Name()
	}
	return settings{
		selector(agentOption, "Agent", new(acp.SessionConfigOptionCategoryMode), terms.Agent.Name, agents),
		selector(modeOption, "Permissions", nil, string(terms.Mode), acp.SessionConfigSelectOptionsUngrouped{
			value(string(policy.Normal), "Normal", "Asks before changes"), value(string(policy.Auto), "Auto", "Makes changes without asking"), value(string(policy.Plan), "Plan", "Changes nothing"),
		}),
		selector(modelOption, "Model", new(acp.SessionConfigOptionCategoryModel), model, models),
	}, nil
}

func value(id, name, description string) acp.SessionConfigSelectOption {
	return acp.SessionConfigSelectOption{Value: acp.SessionConfigValueId(id), Name: name, Description: &description}
}

func holds(values acp.SessionConfigSelectOptionsUngrouped, id acp.SessionConfigValueId) bool {
	return slices.ContainsFunc(values, func(v acp.SessionConfigSelectOption) bool { return v.Value == id })
}

func selector(id acp.SessionConfigId, name string, category *acp.SessionConfigOptionCategory, current string, values acp.SessionConfigSelectOptionsUngrouped) *acp.SessionConfigOptionSelect {
	if now := value(current, current, ""); !holds(values, now.Value) {
		values = slices.Insert(values, 0, now)
	}
	return &acp.SessionConfigOptionSelect{
		Id: id, Name: name, Category: category, CurrentValue: acp.SessionConfigValueId(current), Options: acp.SessionConfigSelectOptions{Ungrouped: &values},
	}
}

func (all settings) options() (options []acp.SessionConfigOption) {
	for _, one := range all {
		options = append(options, acp.SessionConfigOption{Select: one})
	}
	return options
}

// modes gives the agents to an editor that knows no options.
func (all settings) modes() *acp.SessionModeState {
	if all == nil {
		return nil
	}
	modes := &acp.SessionModeState{CurrentModeId: acp.SessionModeId(all[0].CurrentValue)}
	for _, v := range *all[0].Options.Ungrouped {
		modes.AvailableModes = append(modes.AvailableModes, acp.SessionMode{Id: acp.SessionModeId(v.Value), Name: v.Name, Description: v.Description})
	}
	return modes
}

// set applies from the next prompt.
func (s *session) set(id acp.SessionConfigId, to acp.SessionConfigValueId) ([]acp.SessionConfigOption, error) {
	all, err := s.settings()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(one *acp.SessionConfigOptionSelect) bool {
		return one.Id == id && holds(*one.Options.Ungrouped, to)
	})
	if i < 0 {
		return nil, invalid("%q is not among the choices for %q", to, id)
	} else if all[i].CurrentValue == to {
		return all.options(), nil
	}
	s.Choose(map[acp.SessionConfigId]app.Choice{
		agentOption: {Agent: string(to)}, modeOption: {Mode: policy.Mode(to)}, modelOption: {Models: []string{string(to)}},
	}[id])
	if all, err = s.settings(); err == nil && id == agentOption { // an editor may show it in both ways, and the model may follow it
		s.send(acp.SessionUpdate{CurrentModeUpdate: &acp.SessionCurrentModeUpdate{CurrentModeId: acp.SessionModeId(to)}})
		s.send(acp.SessionUpdate{ConfigOptionUpdate: &acp.SessionConfigOptionUpdate{ConfigOptions: all.options()}})
	}
	if s.turn.TryLock() {
		s.turn.Unlock()
	} else {
		s.thread.note("note: that applies from the next prompt; stop this one if it should not go on as it began")
	}
	return all.options(), err
}
