version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, unparam]
  settings:
    misspell:
      locale: UK
      mode: restricted
    depguard:
      rules:
        domain:
          files: ["**/internal/**"]
          deny:
            - { pkg: github.com/nats-io, desc: the domain knows no NATS }
            - { pkg: database/sql, desc: the domain knows no SQL }
            - { pkg: github.com/miptune/miptune/events, desc: the domain knows no events }
            - { pkg: github.com/miptune/miptune/projections, desc: the domain knows no projections }
            - { pkg: github.com/miptune/miptune/services, desc: the domain knows no services }
        log:
          files: ["!**/events/**", "!$test"]
          deny:
            - { pkg: github.com/nats-io, desc: only events talks to NATS }
        sql:
          files: ["!**/projections/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: only projections talks to SQLite }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
