version: 2
project_name: cadre

env:
  - CGO_ENABLED=0
  - GOFLAGS=-trimpath

before:
  hooks:
    - go run ./packaging packaging/generated

builds:
  - main: ./cmd/cadre
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    ldflags: -s -w -X cadre/internal/app.release={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files:
      - README.md
      - docs/*
      - {src: packaging/generated/cadre.1, dst: man/cadre.1}
      - {src: "packaging/generated/cadre.{bash,zsh,fish,ps1}", dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    description: A terminal coding agent whose agents are files
    # Whoever publishes a package names themselves. dpkg wants the field.
    maintainer: '{{ envOrDefault "CADRE_MAINTAINER" "not set" }}'
    section: devel
    recommends: [git]
    contents:
      - {src: packaging/generated/cadre.1, dst: /usr/share/man/man1/cadre.1}
      - {src: packaging/generated/cadre.bash, dst: /usr/share/bash-completion/completions/cadre}
      - {src: packaging/generated/cadre.zsh, dst: /usr/share/zsh/vendor-completions/_cadre}
      - {src: packaging/generated/cadre.fish, dst: /usr/share/fish/vendor_completions.d/cadre.fish}
      - {src: README.md, dst: /usr/share/doc/cadre/README.md}
      - {src: docs, dst: /usr/share/doc/cadre/docs}

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"

# The packages are built here, and published nowhere.
release:
  disable: true
