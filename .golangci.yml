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
          files:
            - "**/internal/llm/**"
            - "**/internal/policy/**"
            - "**/internal/sandbox/**"
            - "**/internal/search/**"
            - "**/internal/workspace/**"
            - "**/internal/outline/**"
            - "**/internal/fsutil/**"
            - "**/internal/document/**"
            - "**/internal/diag/**"
            - "**/internal/plain/**"
          deny:
            - {pkg: cadre/internal/agent, desc: it is in the data row}
            - {pkg: cadre/internal/event, desc: it is in the data row}
            - {pkg: cadre/internal/transcript, desc: it is in the data row}
            - {pkg: cadre/internal/tool$, desc: it is in the data row}
            - {pkg: cadre/internal/config, desc: it is in the data row}
            - {pkg: cadre/internal/trust, desc: it is in the data row}
            - {pkg: cadre/internal/plugin, desc: it is in the data row}
            - {pkg: cadre/internal/provider, desc: it is in the data row}
            - {pkg: cadre/internal/engine, desc: it is in the core row}
            - {pkg: cadre/internal/catalog, desc: it is in the core row}
            - {pkg: cadre/internal/export, desc: it is in the core row}
            - {pkg: cadre/internal/tools/, desc: it is in the parts row}
            - {pkg: cadre/internal/processor, desc: it is in the parts row}
            - {pkg: cadre/internal/team, desc: it is in the parts row}
            - {pkg: cadre/internal/app, desc: it is in the wiring row}
            - {pkg: cadre/internal/cli, desc: it is in the faces row}
            - {pkg: cadre/internal/tui, desc: it is in the faces row}
            - {pkg: cadre/internal/view, desc: it is in the faces row}
        data:
          list-mode: lax
          files:
            - "**/internal/agent/**"
            - "**/internal/event/**"
            - "**/internal/transcript/**"
            - "**/internal/tool/**"
            - "**/internal/config/**"
            - "**/internal/trust/**"
            - "**/internal/plugin/**"
            - "**/internal/provider/**"
          deny:
            - {pkg: cadre/internal/engine, desc: it is in the core row}
            - {pkg: cadre/internal/catalog, desc: it is in the core row}
            - {pkg: cadre/internal/export, desc: it is in the core row}
            - {pkg: cadre/internal/tools/, desc: it is in the parts row}
            - {pkg: cadre/internal/processor, desc: it is in the parts row}
            - {pkg: cadre/internal/team, desc: it is in the parts row}
            - {pkg: cadre/internal/app, desc: it is in the wiring row}
            - {pkg: cadre/internal/cli, desc: it is in the faces row}
            - {pkg: cadre/internal/tui, desc: it is in the faces row}
            - {pkg: cadre/internal/view, desc: it is in the faces row}
        core:
          list-mode: lax
          files:
            - "**/internal/engine/**"
            - "**/internal/catalog/**"
            - "**/internal/export/**"
          deny:
            - {pkg: cadre/internal/tools/, desc: it is in the parts row}
            - {pkg: cadre/internal/processor, desc: it is in the parts row}
            - {pkg: cadre/internal/team, desc: it is in the parts row}
            - {pkg: cadre/internal/app, desc: it is in the wiring row}
            - {pkg: cadre/internal/cli, desc: it is in the faces row}
            - {pkg: cadre/internal/tui, desc: it is in the faces row}
            - {pkg: cadre/internal/view, desc: it is in the faces row}
        parts:
          list-mode: lax
          files:
            - "**/internal/tools/**"
            - "**/internal/processor/**"
            - "**/internal/team/**"
          deny:
            - {pkg: cadre/internal/app, desc: it is in the wiring row}
            - {pkg: cadre/internal/cli, desc: it is in the faces row}
            - {pkg: cadre/internal/tui, desc: it is in the faces row}
            - {pkg: cadre/internal/view, desc: it is in the faces row}
        wiring:
          list-mode: lax
          files:
            - "**/internal/app/**"
          deny:
            - {pkg: cadre/internal/cli, desc: it is in the faces row}
            - {pkg: cadre/internal/tui, desc: it is in the faces row}
            - {pkg: cadre/internal/view, desc: it is in the faces row}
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
