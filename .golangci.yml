version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocyclo:
      min-complexity: 20
    misspell:
      # Rules and cases hold words of other languages.
      mode: restricted
  exclusions:
    rules:
      - linters: [gocyclo]
        path-except: ^inspect/(text|task|effect|origin|evidence)/
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
