package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

const (
	// maxGap is how many other messages a span may take in between two of its own. They are read again for nothing.
	maxGap = 1000
	// passBudget is how many messages one pass over the spans may read in vain.
	passBudget = 5000
)

// Span is a part of a queue with messages that should be held, and had no room.
// The other messages in it are duplicates when they are read again.
type Span struct {
	Queue naming.Queue `cbor:"1,keyasint"`
	First int64        `cbor:"2,keyasint"`
	Last  int64        `cbor:"3,keyasint"`
	// Lost is set if the broker no longer has these messages.
	Lost bool `cbor:"4,keyasint,omitempty"`

	// Tried is when the span was stored or last read again.
	Tried event.Time `cbor:"-"`
}

func (s *Span) member() string { return string(store.Encode(s)) }

// ID names the span for operators.
func (s *Span) ID() string { return fmt.Sprintf("overflow-%016x", xxhash.Sum64String(s.member())) }

func (s *Span) String() string { return fmt.Sprintf("%s, offsets %d to %d", s.Queue, s.First, s.Last) }

// withOverflowed adds a queue's overflowed messages to its spans, the last of which may grow.
func withOverflowed(spans []Span, messages []event.Message, fates []order.Fate) []Span {
	for i := range messages {
		if fates[i] != order.Overflowed {
			continue
		}
		offset, last := messages[i].Position.Offset, len(spans)-1
		if last < 0 || spans[last].Lost || offset <= spans[last].Last || offset > spans[last].Last+maxGap {
			spans, last = append(spans, Span{Queue: queueOf(&messages[i]), First: offset}), last+1
		}
		spans[last].Last = offset
	}
	return spans
}

// noteOverflow stores where a batch's overflowed messages are. It extends the queue's
// latest span where it can, so that a long run of them takes no more room than a short one.
func (in *Intake) noteOverflow(ctx context.Context, messages []event.Message, fates []order.Fate) error {
	if !slices.Contains(fates, order.Overflowed) {
		return nil
	}
	queue := queueOf(&messages[0])
	in.mu.Lock()
	latest := in.latestSpans[queue]
	in.mu.Unlock()
	stored, err := in.isStored(ctx, &latest) // it may have been retried or skipped meanwhile
	if err != nil {
		return err
	}
	var replaced []Span
	if stored {
		replaced = append(replaced, latest)
	}
	spans := withOverflowed(slices.Clone(replaced), messages, fates)
	in.mu.Lock()
	in.latestSpans[queue] = spans[len(spans)-1]
	in.mu.Unlock()
	return in.replaceSpans(ctx, replaced, spans, nil)
}

func (in *Intake) isStored(ctx context.Context, span *Span) (bool, error) {
	err := in.db.ZScore(ctx, in.db.Shards[0].Overflow(), span.member()).Err()
	if errors.Is(err, redis.Nil) {
		return false, nil
	}
	return err == nil, err
}

func (in *Intake) replaceSpans(ctx context.Context, old, added []Span, action *store.Action) error {
	now, err := in.db.Now(ctx)
	if err != nil {
		return err
	}
	return in.db.Write(ctx, in.db.Shards[0], func(tx *store.Tx) {
		for _, span := range old {
			tx.Unindex(tx.Shard.Overflow(), span.member())
		}
		for _, span := range added {
			tx.Index(tx.Shard.Overflow(), span.member(), cmp.Or(span.Tried, now))
		}
		if action != nil {
			tx.Record(*action)
		}
	})
}

// Spans lists the spans, the one that has waited longest for a try first.
func (in *Intake) Spans(ctx context.Context) iter.Seq2[Span, error] {
	return func(yield func(Span, error) bool) {
		stored, err := in.db.ZRangeWithScores(ctx, in.db.Shards[0].Overflow(), 0, -1).Result()
		if err != nil {
			yield(Span{}, err)
		}
		for _, entry := range stored {
			member, _ := entry.Member.(string)
			span := Span{Tried: event.Time(entry.Score)}
			err := store.Decode([]byte(member), &span)
			if !yield(span, err) || err != nil {
				return
			}
		}
	}
}

// SpanCount returns how many spans there are.
func (in *Intake) SpanCount(ctx context.Context) (int64, error) {
	return in.db.ZCard(ctx, in.db.Shards[0].Overflow()).Result()
}

// RetryOverflow reads spans again, since their orders may have come, or there may be room now.
func (in *Intake) RetryOverflow(ctx context.Context) (failure error) {
	budget := passBudget
	for span, err := range in.Spans(ctx) {
		if err != nil || budget <= 0 {
			return errors.Join(failure, err)
		}
		if !span.Lost {
			_, err = in.readAgain(ctx, span, &budget, nil)
			failure = errors.Join(failure, err) // one broker that is down must not stop the others' spans
		}
	}
	return failure
}

// RetrySpan reads all of a span again, and reports whether nothing is left of it.
func (in *Intake) RetrySpan(ctx context.Context, span Span, by store.Operator) (done bool, err error) {
	budget := int(span.Last-span.First) + 2
	left, err := in.readAgain(ctx, span, &budget, spanAction(span, by.Did(store.Retry)))
	return len(left) == 0, err
}

// SkipSpan gives up the messages of a span.
func (in *Intake) SkipSpan(ctx context.Context, span Span, by store.Operator) (done bool, err error) {
	stored, err := in.isStored(ctx, &span)
	if !stored {
		return false, err
	}
	return true, in.replaceSpans(ctx, []Span{span}, nil, spanAction(span, by.Did(store.Skip)))
}

func spanAction(span Span, action store.Action) *store.Action {
	action.Service, action.Subject = naming.Intake, span.String()
	return &action
}

var errBudgetSpent = errors.New("the budget is spent")

// readAgain submits a span's messages, and replaces it with what is left of it.
func (in *Intake) readAgain(ctx context.Context, span Span, budget *int, action *store.Action) (left []Span, err error) {
	next := span.First
	err = in.admin.Scan(ctx, in.Group(span.Queue.Topic), span.Queue, next, span.Last+1, func(page []event.Message) error {
		fates, err := in.Submit(ctx, page)
		if err != nil {
			return err
		}
		if first := page[0].Position.Offset; first > next {
			left = append(left, Span{Queue: span.Queue, First: next, Last: first - 1, Lost: true})
		}
		left = withOverflowed(left, page, fates)
		next = page[len(page)-1].Position.Offset + 1
		if !slices.Contains(fates, order.Accepted) {
			*budget -= len(page)
		}
		if *budget <= 0 {
			return errBudgetSpent
		}
		return nil
	})
	if err != nil && !errors.Is(err, errBudgetSpent) {
		return nil, err
	}
	if next <= span.Last { // the scan ends early only where the broker has nothing
		left = append(left, Span{Queue: span.Queue, First: next, Last: span.Last, Lost: err == nil, Tried: span.Tried})
	}
	stored, err := in.isStored(ctx, &span)
	if !stored { // it has been skipped meanwhile, or a longer span has taken its place
		return left, err
	}
	return left, in.replaceSpans(ctx, []Span{span}, left, action)
}
