# Pure Go everywhere: the programs are static, and tests, tools and releases share one build cache.
export CGO_ENABLED := 0

FLEET_TESTS := $(addprefix ./test/,e2e chart demo)
PROGRAM_TESTS := $(addprefix ./test/,fleet estimator extend cli install)
# Go's test cache cannot see the programs that a fleet builds and runs. Two fleets at once would starve a small machine.
ON_FLEET := go test -count 1 -p 1 -parallel 6 -timeout 30m
NETWORK_TESTS := ./internal/testing/fleet/network
REAL_TESTS := ./internal/testing/realfleet/sandbox ./internal/testing/realfleet/wan ./test/real
DIGESTED := ./internal/cli ./test/decisions ./benchmarks/simulator
SEEDS ?= 100000
SEED ?= 9
ROUNDS ?= 4
PLAY_FOR ?= 0
# The systems that the nemesis installs with the chart, between commas, in place of the two examples.
CHARTS ?=
# What the slower suites run, as patterns for `go test -run`.
ETCD_TESTS ?= Etcd
ZOOKEEPER_TESTS ?= ZooKeeper
UPGRADE_TESTS ?= .
MEMBER_FAULTS ?= .
DAY_TWO ?= .
CHART_TESTS ?= .
PEERS_TESTS ?= .
DRIVERS ?= .

.PHONY: test test-quick test-fleet test-programs test-etcd test-zookeeper test-upgrade test-members test-partition test-real test-nemesis soak-real
.PHONY: test-chart test-day-two test-drivers test-mongodb test-peers
.PHONY: help build demo demo-picture digests programs lint bench bench-writes soak sensitivity dist dist-check generate clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' Makefile

build: ## Build the four programs into bin/
	@echo "Building bin/. With an empty Go build cache this takes a few minutes."
	go build -o bin/ ./cmd/...

demo: build ## Start a local Karmada, and watch etcd survive the loss of a region
	go run ./test/demo

demo-picture: ## Run the demo, and draw its outage for the README
	go run ./test/demo --exit --picture docs/outage.svg

test: test-quick test-fleet ## Run the quick tests, and the scheduler on the local fleet

test-quick: ## Run the tests that need no fleet
	@go test $(filter-out $(shell go list $(FLEET_TESTS) $(PROGRAM_TESTS) ./test/ensemble $(NETWORK_TESTS) $(REAL_TESTS)),$(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...))

test-fleet: programs ## Run the end-to-end tests
	$(ON_FLEET) $(FLEET_TESTS)

test-programs: programs ## Test the estimator, plugins, kubectl quorum, the install page and the fleet itself
	$(ON_FLEET) $(PROGRAM_TESTS)

test-etcd: programs ## Take real etcd through every change and fault
	$(ON_FLEET) -v -run '$(value ETCD_TESTS)' ./test/ensemble

# Each test starts three or four JVMs. Six tests at once leave a JVM on two cores a minute or more to start.
test-zookeeper: programs ## The same for ZooKeeper: the pinned one, which needs Maven and Java, or the one in ZOOKEEPER_HOME
	$(ON_FLEET) -parallel 2 -timeout 60m -v -run '$(value ZOOKEEPER_TESTS)' ./test/ensemble

test-chart: programs ## Install and upgrade the ensemble chart, with real servers; needs what test-drivers needs
	$(ON_FLEET) -v -run '^TestChart$(value CHART_TESTS)' ./test/ensemble

test-mongodb: programs ## etcd's events, the manual and the conformance suite for MongoDB; needs micromamba, or MONGODB_HOME
	$(ON_FLEET) -v -run '^TestMongoDB|^TestConformance/mongodb' ./test/ensemble

test-drivers: ## Run the drivers' conformance suite; needs what test-zookeeper and test-mongodb need
	$(ON_FLEET) -v -run '^TestConformance/$(value DRIVERS)' ./test/ensemble

test-upgrade: programs ## Upgrade from the first release with real etcd and ZooKeeper; needs a full clone, Maven and Java
	$(ON_FLEET) -v -run '^TestUpgrade$(value UPGRADE_TESTS)' ./test/ensemble

test-members: programs ## Let real etcd's and ZooKeeper's members fail apart from their clusters; needs user namespaces, Maven and Java
	$(ON_FLEET) -timeout 60m -v -run '^TestMemberFaults/$(value MEMBER_FAULTS)' ./test/ensemble

test-day-two: programs ## Drain, replace, reconfigure, back up and repair real etcd and ZooKeeper under writes; needs Maven and Java
	$(ON_FLEET) -v -run '^TestDayTwo$(value DAY_TWO)' ./test/ensemble

test-partition: programs ## Cut links, in a network namespace, with real ZooKeeper; needs nftables, and root or uidmap
	$(ON_FLEET) -v -run '^TestPartition' $(NETWORK_TESTS) ./test/ensemble

test-peers: programs ## Run stock ZooKeeper and NATS from lists of peers, with no agent; needs what test-zookeeper needs
	$(ON_FLEET) -v -run '^TestPeers$(value PEERS_TESTS)' ./test/ensemble

test-real: ## Follow the manual with real kubelets, images and DNS, and lose a region; needs root and micromamba, and installs packages with apt
	tools/node/install-packages.sh
	for package in $(REAL_TESTS); do $(ON_FLEET) -timeout 90m -v -skip 'Nemesis|WriteTimes' $$package || exit; done

test-nemesis: ## Mix faults and changes on the real fleet, for ROUNDS rounds of the schedule SEED; needs the same
	tools/node/install-packages.sh
	$(ON_FLEET) -timeout 0 -v -run 'Nemesis|ReplaysItsSchedule' ./test/real -seed $(SEED) -rounds $(ROUNDS) -play-for $(PLAY_FOR) -charts '$(CHARTS)'

bench-writes: ## Time etcd's writes over five regions on the real fleet, with and without clients-in; needs the same
	tools/node/install-packages.sh
	$(ON_FLEET) -v -run WriteTimes ./test/real

soak-real: ## test-nemesis with a new seed, for an hour
	$(MAKE) test-nemesis SEED=$$(date +%s) ROUNDS=100 PLAY_FOR=1h

digests: ## Record the digests of today's decisions, after a change that is meant to alter some
	rm -f $(addsuffix /testdata/digests.json,$(DIGESTED))
	RECORD_DIGESTS=1 go test -count 1 $(DIGESTED)

programs: ## Build and cache the local fleet's programs
	go run ./test/fleet build

lint: ## Run golangci-lint on all code
	go tool -modfile=tools/lint/go.mod golangci-lint run

bench: programs ## Run every benchmark suite beside Karmada's own code
	go run ./benchmarks/harness all

soak: ## Run the fault simulator over SEEDS histories in each mode
	go run ./benchmarks/simulator --first-seed 1 --seeds $(SEEDS)
	go run ./benchmarks/simulator --first-seed 1 --seeds $(SEEDS) --agents
	go run ./benchmarks/simulator --first-seed 1 --seeds $(SEEDS) --rivals 2
	go run ./benchmarks/simulator --first-seed 1 --seeds $(SEEDS) --bounds
	go run ./benchmarks/simulator --first-seed 1 --seeds $(SEEDS) --zones

sensitivity: ## Take out one guard at a time, and see whether the simulator objects
	go run ./benchmarks/simulator/sensitivity

dist: ## Build archives for amd64 and arm64 into dist/, with checksums
	tools/dist/dist.sh

dist-check: dist ## Run the archives and `go install` outside the checkout; needs qemu-user
	tools/dist/check.sh

generate: ## Regenerate the gRPC code; needs protoc
	tools/proto/generate.sh

clean: ## Remove bin/ and dist/
	rm -rf bin dist

.NOTPARALLEL:
