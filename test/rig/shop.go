package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"orderflow/internal/api"
	"orderflow/internal/pace"
)

// Shop makes up orders, sends them, and remembers what was accepted.
type Shop struct {
	Orders []*Order
	// Users and SKUs are how many different ones the orders have.
	Users, SKUs int

	d         *Deployment
	producers []*Replica
	random    *rand.Rand
	turn      atomic.Int64
}

// Shop returns a shop that uses the producers which exist now.
func (d *Deployment) Shop() *Shop {
	return &Shop{Users: 100, SKUs: 20, d: d, producers: d.Of(""), random: rand.New(rand.NewPCG(1, 2))}
}

// Plan makes up n orders with ids such as 2027010200001.
func (s *Shop) Plan(n int, life Life) []*Order {
	orders := make([]*Order, n)
	for i := range orders {
		create := Step{
			Action: "create", OrderID: fmt.Sprint(2027010200001 + len(s.Orders) + i),
			UserID: fmt.Sprint("U", s.random.IntN(s.Users)), PayAmount: new(1 + s.random.Int64N(100_000)),
			Phone: fmt.Sprint("+86138", 10_000_000+s.random.IntN(90_000_000)),
		}
		first := s.random.IntN(s.SKUs)
		for k := range min(1+s.random.IntN(3), s.SKUs) {
			create.Items = append(create.Items, Item{SKU: fmt.Sprint("SKU-", (first+k)%s.SKUs), Quantity: 1 + s.random.Int64N(4)})
		}
		orders[i] = &Order{Steps: []Step{create}}
		life(orders[i], s.random)
	}
	s.Orders = append(s.Orders, orders...)
	return orders
}

// Send gets all steps of the orders accepted.
func (s *Shop) Send(orders []*Order) {
	s.d.T.Helper()
	require.NoError(s.d.T, s.TrySend(s.d.T.Context(), orders))
}

// SendNext gets the next step of each order accepted.
func (s *Shop) SendNext(orders []*Order) {
	s.d.T.Helper()
	for chunk := range slices.Chunk(orders, api.MaxCommands) {
		require.NoError(s.d.T, s.TrySendNext(s.d.T.Context(), chunk))
	}
}

// TrySend is Send for other goroutines. It interleaves the orders, and takes
// the producers in turn.
func (s *Shop) TrySend(ctx context.Context, orders []*Order) error {
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(4)
	for chunk := range slices.Chunk(orders, 1000) {
		senders.Go(func() (err error) {
			for open := unfinished(chunk); len(open) > 0 && err == nil; open = unfinished(open) {
				err = s.TrySendNext(ctx, open)
			}
			return err
		})
	}
	return senders.Wait()
}

// Trade keeps sending batches of new orders until the returned function is called.
func (s *Shop) Trade(batch int, pause time.Duration, life Life) (stop func()) {
	ctx, cancel := context.WithCancel(s.d.T.Context())
	done := make(chan error, 1)
	go func() {
		var err error
		pace.Every(ctx, pause, func() {
			if err == nil {
				err = s.TrySend(s.d.T.Context(), s.Plan(batch, life))
			}
		})
		done <- err
	}()
	return func() {
		cancel()
		require.NoError(s.d.T, <-done)
	}
}

// Events counts the accepted events.
func (s *Shop) Events() (n int) {
	for _, o := range s.Orders {
		n += len(o.EventIDs)
	}
	return n
}

func unfinished(orders []*Order) []*Order {
	return slices.DeleteFunc(slices.Clone(orders), func(o *Order) bool { return len(o.EventIDs) == len(o.Steps) })
}

// TrySendNext is SendNext for other goroutines. It repeats the request until each step has a definite answer, as a shop should.
func (s *Shop) TrySendNext(ctx context.Context, orders []*Order) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var body []byte
	for _, o := range orders {
		body = append(body, o.Steps[len(o.EventIDs)].JSON()...)
	}
	var results []api.Result
	var last error
	if err := pace.Retry(ctx, func() error { results, last = s.post(ctx, body); return last }); err != nil {
		return errors.Join(err, last)
	}
	for i, o := range orders {
		result := results[i]
		if result.Receipt == nil || result.Sequence != len(o.EventIDs)+1 {
			return fmt.Errorf("step %d of order %s got %d %s %+v", len(o.EventIDs)+1, o.ID(), result.Code, result.Detail, result.Receipt)
		}
		o.EventIDs = append(o.EventIDs, string(result.EventID))
	}
	return nil
}

func (s *Shop) post(ctx context.Context, body []byte) ([]api.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // the producer may be frozen
	defer cancel()
	producer := s.producers[s.turn.Add(1)%int64(len(s.producers))]
	return producer.Client().Submit(ctx, "", body)
}
