GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT_DIR := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
GOLANGCI_LINT := $(GOLANGCI_LINT_DIR)/golangci-lint

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BENCH := .
FAULTS := 200
EVENTS := 500000
SEED := $(shell date +%s)

STACK_TOOLS := redis jdk maven
INTEGRATION_PACKAGES := ./internal/devstack ./test/...
# No race detector here, because the RocketMQ client has a race of its own.
TEST_ON_SERVERS := go test -count=1 -p 1 -parallel 4 -timeout 30m

# The tests that run on RocketMQ 4.9 as well.
ROCKETMQ_4_TESTS := \
	TestServersListenOnLoopbackOnly \
	TestReplicationListensOnLoopbackOnly \
	TestTheBrokerIsOfTheChosenVersion \
	TestSetupRepeatsButNeverResizes \
	TestSetupLeavesAStrangersGroupAlone \
	TestDoctorReadsTheShippedSettingsFromTheBroker \
	TestDoctorNamesEachProblemAndItsFix \
	TestAnOrderIsDeliveredOnceToEachGroup \
	TestAWarehouseCanShipFromItsOrderPaidCallAlone \
	TestTwoProducersKeepEachOrderOnOneQueueInSequence \
	TestTheLargestOrderFlowsAndALargerOneIsRefused \
	TestATraceEndsInTheCommandThatFreesTheOrder \
	TestAStrangersOrderCanBeTracedToo \
	TestASpringShopsLivesCompleteWhileProducersAreKilled \
	TestAMappingIsCheckedBeforeAnythingIsSetUp \
	TestCommandsWithoutRoomStayOnTheBrokerAndRunLater \
	TestPlainFormOrdersGetAHistoryAndEachServiceWhatItLacked \
	TestAnOutageIsWaitedOutAndIsOneAlert \
	TestAServicePausesAtItsWaitingLimit \
	TestRepairAndReplayMendWhatABrokerLost \
	TestAReplayFromTheBrokerBeginsWithAWholeBatch \
	TestMovingToAnotherTopicAndQueueCountKeepsTheOrder \
	TestQueuesFollowTheReplicas \
	TestEventsWaitInTheOutboxWhileTheBrokerRefusesWrites \
	TestEveryQueueResumesAfterRocketMQRestarts \
	TestABrokerThatLostItsDiskHealsUnaided \
	TestNothingIsSkippedWhenTheBrokerLosesMessagesThatWereRead \
	TestEventsStrandedOnALostBrokerStillTakeEffect \
	TestEventsWaitInTheOutboxWhileTheSyncSlaveIsDown \
	TestChaos

.PHONY: help build dist run chaos bench test test-unit test-integration test-matrix lint
# Tests that run real servers miss their deadlines when they compete for cores.
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/producer, bin/consumer and bin/orderctl
	go build -ldflags '-X orderflow/internal/cli.version=$(VERSION)' -o bin/ ./cmd/...

dist: ## Build release archives for Linux and macOS in dist/
	scripts/dist.sh $(VERSION)

run: build ## Install what is missing, build, and run everything on this machine
	@scripts/install-tools.sh $(STACK_TOOLS)
	bin/orderctl dev

test: test-unit test-integration ## Install what is missing, and run the unit and integration tests

test-unit: ## Run the unit tests, with the race detector
	@scripts/install-tools.sh redis cc
	go test -race ./...

test-integration: ## Run the tests that need a real broker
	@scripts/install-tools.sh $(STACK_TOOLS) chromium
	$(TEST_ON_SERVERS) -tags integration -skip '^TestChaos.' $(INTEGRATION_PACKAGES)

test-matrix: ## Run the tests on Sentinel, Cluster, TLS, ACL, several brokers and RocketMQ 4.9
	@scripts/install-tools.sh $(STACK_TOOLS)
	$(TEST_ON_SERVERS) -tags matrix ./test
	$(TEST_ON_SERVERS) -tags integration,matrix $(INTEGRATION_PACKAGES) -run '^($(subst $() ,|,$(ROCKETMQ_4_TESTS)))$$' -rocketmq 4.9.7

chaos: ## Break everything at random under load, then check; SEED=N repeats a run
	@scripts/install-tools.sh $(STACK_TOOLS)
	go test -tags integration -count=1 -timeout 2h -v ./test -run '^TestChaos' -faults $(FAULTS) -events $(EVENTS) -seed $(SEED)

bench: ## Measure against the stock recipe; BENCH=Handover picks one part
	@scripts/install-tools.sh $(STACK_TOOLS)
	go test -tags bench -count=1 -parallel 8 -timeout 2h -v ./bench -run '$(BENCH)'

lint: $(GOLANGCI_LINT) ## Check all code, tests included, and the alert rules
	@scripts/install-tools.sh promtool
	go build ./...
	go vet -tags integration,bench ./...
	go vet -tags matrix ./test
	$(GOLANGCI_LINT) run
	promtool check rules deploy/alerts.yml
	promtool test rules deploy/alerts_test.yml

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(GOLANGCI_LINT_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
