version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert]
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
formatters:
  enable: [gofmt]
