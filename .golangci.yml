version: "2"

run:
  build-tags: [integration, matrix, bench]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [orderflow]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets:
      - std-error-handling # unchecked Close, Remove and printing

  settings:
    misspell:
      ignore-rules: [packageid] # packageId in lower case
    depguard:
      rules:
        pure-domain:
          list-mode: lax
          files:
            - "**/internal/order/**"
            - "**/internal/event/**"
            - "**/internal/naming/**"
            - "**/internal/mapping/**"
          allow:
            - orderflow/internal/order$
            - orderflow/internal/order/ordertest$
            - orderflow/internal/event$
            - orderflow/internal/naming$
            - orderflow/internal/mapping$
          deny:
            - pkg: orderflow/
              desc: imports point toward order, event and naming
            - pkg: github.com/redis
              desc: the domain knows no storage
            - pkg: net/http
              desc: the domain knows no transport
        rocketmq-behind-mq:
          list-mode: lax
          files:
            - $all
            - "!**/internal/mq/**"
            - "!${config-path}/bench/**"
            - "!${config-path}/test/**"
          deny:
            - pkg: github.com/apache/rocketmq-client-go
              desc: only internal/mq touches the RocketMQ client
        services-hold-business-rules:
          list-mode: lax
          files:
            - "**/internal/service/**"
          deny:
            - pkg: github.com/redis
              desc: a service states its effects, and the inbox stores them
            - pkg: orderflow/internal/mq
              desc: a service knows no broker
            - pkg: orderflow/internal/outbox
              desc: a service learns of orders only through events
    exhaustive:
      default-signifies-exhaustive: true
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules: # the defaults, less those that demand a comment on every name
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allow-types-before: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
