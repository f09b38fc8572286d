package mq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orderflow/internal/naming"
)

// Brokers returns the names of the brokers that have a master, sorted.
func (a *Admin) Brokers(ctx context.Context) ([]string, error) {
	response, err := a.askNameServer(ctx, frame{Code: codeBrokers})
	cluster, err := parseBody[struct {
		Brokers map[string]struct {
			Addresses map[string]string `json:"brokerAddrs"`
		} `json:"brokerAddrTable"`
	}](quoteNumberKeys(response), err)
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
	return a.route(ctx, topic, permitRead)
}

// Routes returns the queues of several topics.
func (a *Admin) Routes(ctx context.Context, topics []string) (queues []naming.Queue, err error) {
	for _, topic := range topics {
		route, err := a.Route(ctx, topic)
		if err != nil {
			return nil, err
		}
		queues = append(queues, route...)
	}
	return queues, nil
}

func (a *Admin) checkWritable(ctx context.Context, q naming.Queue) error {
	writable, err := a.route(ctx, q.Topic, permitWrite)
	if err == nil && !slices.Contains(writable, q) {
		err = fmt.Errorf("the name server does not list %s as writable", q)
	}
	return err
}

func (a *Admin) route(ctx context.Context, topic string, permit int) ([]naming.Queue, error) {
	route, err := parseBody[struct {
		Brokers []struct {
			Name    string `json:"brokerName"`
			Read    int    `json:"readQueueNums"`
			Write   int    `json:"writeQueueNums"`
			Permits int    `json:"perm"`
		} `json:"queueDatas"`
	}](a.askNameServer(ctx, frame{Code: codeRoute, Fields: fields{"topic": topic, "acceptStandardJsonOnly": "true"}}))
	if refusedWith(err, codeNoTopic) {
		return nil, fmt.Errorf("%w for %s: its broker is down, or `orderctl setup` has not run", ErrNoRoute, topic)
	}
	var queues []naming.Queue
	for _, broker := range route.Brokers {
		counts := map[int]int{permitRead: broker.Read, permitWrite: broker.Write}
		for id := range counts[broker.Permits&permit] {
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
	for _, share := range naming.ByBroker(queues) {
		if _, err := a.MaxOffset(ctx, share[0]); err != nil {
			return err
		}
	}
	return nil
}
