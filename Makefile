# Builds are static, so the binary runs wherever git and bash do.
VERSION := $(shell git describe --always --dirty --match 'v*' 2>/dev/null)
FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: build install demo test test-clients lint bench bench-servers race soak dist

build:
	CGO_ENABLED=0 go build $(FLAGS) -o bin/teddy ./cmd/teddy

install:
	CGO_ENABLED=0 go install $(FLAGS) ./cmd/teddy

demo: build
	scripts/demo/demo.sh bin/teddy

# Uncached, because Go cannot see the sources of a binary that a test builds.
test:
	go test -count=1 -timeout 30m ./...

# The packages and the scripts that run goroutines.
# Without GORACE, each of the thousands of processes would sleep a second as it exits.
race:
	GORACE=atexit_sleep_ms=0 go test -race -count=1 -timeout 30m ./mdstate ./phases/... ./internal/adapter/... \
		./internal/frontend/board ./internal/frontend/lsp ./internal/frontend/watch
	GORACE=atexit_sleep_ms=0 go test -race -count=1 -timeout 30m ./cmd/teddy -run 'TestWatch$$|TestSync|TestMCP|TestLoop/agent_'

# Drives real agent clients from npm against a scripted model.
test-clients:
	scripts/test-clients.sh

lint:
	go vet ./...
	golangci-lint run ./...

# Times whole processes beside an empty Go program and, if npm is there, beside the peers.
bench: build
	go run ./internal/testutil/bench -peers "$$(command -v npm >/dev/null && scripts/install-peers.sh)" $(BENCH)

bench-servers:
	go test -p 1 -run '^$$' -bench . -benchtime 100x ./internal/frontend/lsp ./internal/frontend/mcp ./internal/frontend/board ./internal/frontend/watch

# The reliability tests at full length; it takes an hour or more.
soak:
	go test ./internal/testutil/reliability -v -timeout 0 -stride 1 -kills 1000 -steps 100000 -seed $$(date +%s)

dist:
	scripts/dist.sh
