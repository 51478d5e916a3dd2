version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point one way: see docs/architecture.md. Each rule keeps a row from all but itself and the rows above it.
    # A package that no rule names is ground.
    depguard:
      rules:
        data:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,view,app,tools,processor,team,engine,catalog,export,agent,event,transcript,tool,config,trust,plugin,provider,scripted}/**"]
          deny:
            - pkg: cadre/internal/agent
            - pkg: cadre/internal/event
            - pkg: cadre/internal/transcript
            - pkg: cadre/internal/tool$
            - pkg: cadre/internal/config
            - pkg: cadre/internal/trust
            - pkg: cadre/internal/plugin
            - pkg: cadre/internal/provider
        core:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,view,app,tools,processor,team,engine,catalog,export,scripted}/**"]
          deny:
            - pkg: cadre/internal/engine
            - pkg: cadre/internal/catalog
            - pkg: cadre/internal/export
        parts:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,view,app,tools,processor,team,scripted}/**"]
          deny:
            - pkg: cadre/internal/tools/
            - pkg: cadre/internal/processor
            - pkg: cadre/internal/team
        wiring:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,view,app,scripted}/**"]
          deny:
            - pkg: cadre/internal/app
        wording:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,view,scripted}/**"]
          deny:
            - pkg: cadre/internal/view
        trials:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,trace,trial,eval,scripted}/**"]
          deny:
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
        faces:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/{cli,tui,serve,scripted}/**"]
          deny:
            - pkg: cadre/internal/cli
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
        tests:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/scripted/**", "!$test"]
          deny:
            - pkg: cadre/internal/scripted
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
