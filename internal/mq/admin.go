package mq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"orderflow/internal/config"
	"orderflow/internal/naming"
)

// Request codes.
const (
	codePull         = 11
	codeGroupOffset  = 14
	codeCommitOffset = 15
	codeCreateTopic  = 17
	codeMaxOffset    = 30
	codeMembers      = 38
	codeLock         = 41
	codeUnlock       = 42
	codeRoute        = 105
	codeBrokers      = 106
	codeCreateGroup  = 200
	codeGroups       = 201
	codeTopic        = 351
)

// Response codes.
const (
	codeSystemError = 1
	codeNoTopic     = 17
	codeEndOfQueue  = 19
	codeOffsetMoved = 21
	codeNotFound    = 22
)

const masterID = "0"

// Admin makes requests to the name servers and brokers.
type Admin struct {
	settings config.RocketMQ

	mu      sync.Mutex
	peers   map[string]*peer  // by address
	masters map[string]string // address by broker name, as last seen
}

// NewAdmin returns an Admin. It connects when it is used.
func NewAdmin(settings config.RocketMQ) *Admin {
	return &Admin{settings: settings, peers: map[string]*peer{}, masters: map[string]string{}}
}

// Close drops the connections.
func (a *Admin) Close() {
	a.mu.Lock()
	peers := slices.Collect(maps.Values(a.peers))
	a.mu.Unlock()
	for _, p := range peers {
		p.close()
	}
}

func (a *Admin) peer(address string) *peer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.peers[address] == nil {
		a.peers[address] = newPeer(address)
	}
	return a.peers[address]
}

// askNameServer tries each name server until one says yes, since one that has
// just restarted knows nothing yet.
func (a *Admin) askNameServer(ctx context.Context, request frame) (frame, error) {
	var unreachable, refused error
	for _, address := range a.settings.NameServers {
		response, err := a.peer(address).exchange(ctx, request)
		if err != nil {
			unreachable = fmt.Errorf("reach the name server at %s: %w", address, err)
		} else if refused = response.refusal(); refused == nil {
			return response, nil
		}
	}
	return frame{}, cmp.Or(refused, unreachable)
}

func (a *Admin) askBroker(ctx context.Context, broker string, request frame) (frame, error) {
	address, err := a.address(ctx, broker)
	if err != nil {
		return frame{}, err
	}
	response, err := a.peer(address).exchange(ctx, request)
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			_, _ = a.Brokers(ctx) // it may have moved
		}
		return response, fmt.Errorf("reach %s at %s, the address that it advertises (brokerIP1 in its settings): %w", broker, address, err)
	}
	if err := response.refusal(); err != nil {
		return response, fmt.Errorf("%s %w", broker, err)
	}
	return response, nil
}

func (a *Admin) address(ctx context.Context, broker string) (string, error) {
	known := func() string {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.masters[broker]
	}
	if address := known(); address != "" {
		return address, nil
	}
	if _, err := a.Brokers(ctx); err != nil {
		return "", err
	}
	if address := known(); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("the broker %s has not registered with the name server", broker)
}

// bareNumberKey matches the keys that the name server leaves unquoted.
var bareNumberKey = regexp.MustCompile(`([{,])(\d+):`)

func parseBody[T any](response frame, err error) (T, error) {
	var body T
	if err == nil {
		err = json.Unmarshal(response.Body, &body)
	}
	return body, err
}

// Brokers returns the names of the brokers that have a master, sorted.
func (a *Admin) Brokers(ctx context.Context) ([]string, error) {
	response, err := a.askNameServer(ctx, frame{Code: codeBrokers})
	response.Body = bareNumberKey.ReplaceAll(response.Body, []byte(`$1"$2":`))
	cluster, err := parseBody[struct {
		Brokers map[string]struct {
			Addresses map[string]string `json:"brokerAddrs"`
		} `json:"brokerAddrTable"`
	}](response, err)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var names []string
	for name, broker := range cluster.Brokers {
		if address := broker.Addresses[masterID]; address != "" {
			a.masters[name], names = address, append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no broker has registered with the name server")
	}
	return slices.Sorted(slices.Values(names)), nil
}

// Route returns the topic's queues as the name server lists them, sorted.
func (a *Admin) Route(ctx context.Context, topic string) ([]naming.Queue, error) {
	route, err := parseBody[struct {
		Brokers []struct {
			Name   string `json:"brokerName"`
			Queues int    `json:"readQueueNums"`
		} `json:"queueDatas"`
	}](a.askNameServer(ctx, frame{Code: codeRoute, Fields: fields{"topic": topic, "acceptStandardJsonOnly": "true"}}))
	if refusedWith(err, codeNoTopic) {
		return nil, fmt.Errorf("the name server has no route for %s: its broker is down, or `orderctl setup` has not run", topic)
	}
	var queues []naming.Queue
	for _, broker := range route.Brokers {
		for id := range broker.Queues {
			queues = append(queues, naming.Queue{Topic: topic, Broker: broker.Name, ID: id})
		}
	}
	slices.SortStableFunc(queues, func(a, b naming.Queue) int { return strings.Compare(a.Broker, b.Broker) })
	return queues, err
}

// Check reports why the queues cannot be used now, if they cannot.
func (a *Admin) Check(ctx context.Context, queues []naming.Queue) error {
	route, err := a.Route(ctx, queues[0].Topic)
	if err != nil {
		return err
	}
	for _, q := range queues {
		if !slices.Contains(route, q) {
			return fmt.Errorf("the name server does not list the queue %s", q)
		}
	}
	for _, share := range byBroker(queues) {
		if _, err := a.MaxOffset(ctx, share[0]); err != nil {
			return err
		}
	}
	return nil
}

func byBroker(queues []naming.Queue) map[string][]naming.Queue {
	shares := map[string][]naming.Queue{}
	for _, q := range queues {
		shares[q.Broker] = append(shares[q.Broker], q)
	}
	return shares
}
