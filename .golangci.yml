version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    lll:
      line-length: 140
    nolintlint:
      # With a warm cache staticcheck can lose a dependency's deprecations, and their directives then look unused.
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Karmada's PluginFactory fixes the signature.
      - linters: [unparam]
        source: 'func\(\) \(karmada\.Plugin, error\)'

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/quorum-scheduler/quorum-scheduler

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
