version: "2"

run:
  tests: true
  build-tags: [clients]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - modernize
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (*os.File).Close
        - (*os.Root).Close
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    modernize:
      disable: [stringsbuilder] # a builder is no gain for a handful of words
    staticcheck:
      checks: [all, -QF1008, -ST1000, -ST1003] # naming an embedded field can be the clearer way
    lll:
      line-length: 120
    # Imports run one way: cmd → internal/frontend → phases → internal/client, internal/adapter → mdstate.
    # Each rule allows directories, so a new package is covered without an edit here.
    depguard:
      rules:
        mdstate:
          files: ["**/mdstate/**", "!$test"]
          list-mode: lax
          allow: [teddy/mdstate, teddy/internal/adapter/fault]
          deny:
            - { pkg: teddy/, desc: mdstate depends on neither git nor the rules }
        adapters:
          files: ["**/internal/adapter/**", "**/internal/client/**", "!$test"]
          list-mode: lax
          allow: [teddy/mdstate, teddy/internal/adapter/, teddy/internal/client]
          deny:
            - { pkg: teddy/, desc: "phases imports the adapters, not the reverse" }
        rules:
          files: ["**/phases/*.go", "!$test"]
          list-mode: lax
          allow: [teddy/mdstate, teddy/internal/adapter/shell]
          deny:
            - { pkg: teddy/, desc: the package phases is pure }
            - { pkg: os, desc: the package phases is pure }
        operations:
          files: ["**/phases/**", "!$test"]
          deny:
            - { pkg: teddy/internal/frontend, desc: "the front ends import phases, not the reverse" }
            - { pkg: github.com/urfave, desc: only cmd parses a command line }
        test-utilities:
          files: ["!**/internal/testutil/**", "!$test"]
          deny:
            - { pkg: teddy/internal/testutil, desc: only tests import testutil }
        go-git:
          files: ["!**/internal/adapter/git/**"]
          deny:
            - { pkg: github.com/go-git, desc: use internal/adapter/git }
        start-up:
          deny:
            - { pkg: github.com/go-git/go-git/v5$, desc: "its reset deletes ignored files, and it links SSH and OpenPGP" }
            - { pkg: github.com/charmbracelet/glamour, desc: it adds 15 ms to every start }
            - { pkg: github.com/alecthomas/chroma, desc: it adds 11 ms to every start }

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
    goimports:
      local-prefixes: [teddy]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
