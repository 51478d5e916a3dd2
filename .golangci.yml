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
    # Imports point one way: see docs/architecture.md.
    depguard:
      rules:
        ground:
          list-mode: lax
          files: ["**/internal/{llm,policy,sandbox,search,workspace,outline,fsutil,document,diag,plain}/**"]
          deny:
            - pkg: cadre/internal/agent
            - pkg: cadre/internal/event
            - pkg: cadre/internal/transcript
            - pkg: cadre/internal/tool$
            - pkg: cadre/internal/config
            - pkg: cadre/internal/trust
            - pkg: cadre/internal/plugin
            - pkg: cadre/internal/provider
            - pkg: cadre/internal/engine
            - pkg: cadre/internal/catalog
            - pkg: cadre/internal/export
            - pkg: cadre/internal/tools/
            - pkg: cadre/internal/processor
            - pkg: cadre/internal/team
            - pkg: cadre/internal/app
            - pkg: cadre/internal/view
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
            - pkg: cadre/internal/cli
        data:
          list-mode: lax
          files: ["**/internal/{agent,event,transcript,tool,config,trust,plugin,provider}/**"]
          deny:
            - pkg: cadre/internal/engine
            - pkg: cadre/internal/catalog
            - pkg: cadre/internal/export
            - pkg: cadre/internal/tools/
            - pkg: cadre/internal/processor
            - pkg: cadre/internal/team
            - pkg: cadre/internal/app
            - pkg: cadre/internal/view
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
            - pkg: cadre/internal/cli
        core:
          list-mode: lax
          files: ["**/internal/{engine,catalog,export}/**"]
          deny:
            - pkg: cadre/internal/tools/
            - pkg: cadre/internal/processor
            - pkg: cadre/internal/team
            - pkg: cadre/internal/app
            - pkg: cadre/internal/view
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
            - pkg: cadre/internal/cli
        parts:
          list-mode: lax
          files: ["**/internal/{tools,processor,team}/**"]
          deny:
            - pkg: cadre/internal/app
            - pkg: cadre/internal/view
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
            - pkg: cadre/internal/cli
        wiring:
          list-mode: lax
          files: ["**/internal/{app}/**"]
          deny:
            - pkg: cadre/internal/view
            - pkg: cadre/internal/trace
            - pkg: cadre/internal/trial
            - pkg: cadre/internal/eval
            - pkg: cadre/internal/tui
            - pkg: cadre/internal/serve
            - pkg: cadre/internal/cli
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
