.PHONY: build demo test lint

build:
	go build -o bin/ ./cmd/miptune ./solverd ./trainerd ./tunerd

# Installing says what it installs, and does nothing for a solver that is there.
demo: build
	bin/miptune solvers install highs
	bin/miptune demo

test: build
	bin/miptune solvers install highs scip cbc
	go test $(TESTFLAGS) ./...

lint:
	test -z "$$(gofmt -l .)"
	go vet ./...
	golangci-lint run
	ruff check .
	git ls-files '*.py' | xargs -n 1 mypy --strict --ignore-missing-imports
