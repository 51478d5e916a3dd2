// Package processor holds the stages of an agent's pipeline.
package processor

import (
	"fmt"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/sandbox"
)

// A Factory makes the pipelines of one conversation's agents.
type Factory struct {
	cadreHome string
	runner    *sandbox.Runner
	secrets   func() *redactor
}

// NewFactory takes the process's environment, and the names of the variables in it that hold provider keys.
func NewFactory(cadreHome string, runner *sandbox.Runner, environ, keyVariables []string) *Factory {
	return &Factory{
		cadreHome: cadreHome,
		runner:    runner,
		secrets:   sync.OnceValue(func() *redactor { return newRedactor(environ, keyVariables) }),
	}
}

// Redact replaces the secrets in text, as redact_secrets does in what commands print.
func (f *Factory) Redact(text string) string {
	return f.secrets().redactSettings(f.secrets().redact(text))
}

// Pipeline returns new processors for one agent, in the order of the stages.
// Redaction is the exception: it comes last, to cover what the others add.
func (f *Factory) Pipeline(def *agent.Definition, stages []agent.Processor) ([]engine.Processor, error) {
	var pipeline, last []engine.Processor
	for _, p := range stages {
		switch {
		case p.Untrusted && (p.On == agent.OnPreTool || p.On == agent.OnPrompt):
			return nil, fmt.Errorf("%s cannot start: its guard at %s cannot run until the project is trusted; read it with `cadre trust`, or pass --trust", def.Name, p.Origin)
		case p.Untrusted: // has no effect, as the catalogue's notice says
		case p.Command != "":
			command, err := newCommand(p, f.runner)
			if err != nil {
				return nil, fmt.Errorf("%s cannot start: %s: %w", def.Name, p.Origin, err)
			}
			pipeline = append(pipeline, command)
		case p.Name == agent.Environment:
			pipeline = append(pipeline, engine.Processor{Prompt: describeEnvironment})
		case p.Name == agent.ProjectRules:
			pipeline = append(pipeline, engine.Processor{Prompt: f.addProjectRules})
		case p.Name == agent.AtFile:
			pipeline = append(pipeline, engine.Processor{Prompt: attachFiles, Message: attachFiles})
		case p.Name == agent.RedactSecrets:
			last = append(last, redactSecrets(f.secrets))
		case p.Name == agent.Compaction:
			pipeline = append(pipeline, compaction(p.Threshold))
		case p.Name == agent.LoopDetection:
			pipeline = append(pipeline, loopDetection(int(p.Threshold)))
		default:
			return nil, fmt.Errorf("%s cannot start, as there is no processor %q", def.Name, p.Name)
		}
	}
	if def.OutputSchema != nil {
		check, err := outputSchema(def.OutputSchema)
		if err != nil {
			return nil, fmt.Errorf("%s cannot start, as its output_schema is not a JSON Schema that cadre can check: %w", def.Name, err)
		}
		pipeline = append(pipeline, check)
	}
	return append(pipeline, last...), nil
}
