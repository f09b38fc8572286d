package store

import (
	"context"
	"fmt"
	"iter"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

const pageSize = 500

// IndexPage is the members of an index that lie in a span of time.
type IndexPage struct {
	Members []string
	// End is the end of the span. Nothing up to it is left for later pages.
	End event.Time
}

// Indexed lists the members of a sorted set whose times are after from and up
// to to. Pages end between times rather than at counts, so members that come
// and go meanwhile make it miss no other.
func (c *Conn) Indexed(ctx context.Context, key string, from, to event.Time) iter.Seq2[IndexPage, error] {
	return func(yield func(IndexPage, error) bool) {
		for from < to {
			page, err := c.indexPage(ctx, key, from, to)
			if err == nil && len(page.Members) == 0 && page.End == to || !yield(page, err) || err != nil {
				return
			}
			from = page.End
		}
	}
}

// IndexedSoFar lists an index's members in every shard, in pages. It leaves out those that are added after it has begun.
func (db *DB) IndexedSoFar(ctx context.Context, index func(Shard) string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		now, err := db.Now(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, shard := range db.Shards {
			for page, err := range db.Indexed(ctx, index(shard), 0, now) {
				if !yield(page.Members, err) || err != nil {
					return
				}
			}
		}
	}
}

func (c *Conn) indexPage(ctx context.Context, key string, from, to event.Time) (IndexPage, error) {
	span := redis.ZRangeArgs{Key: key, ByScore: true, Start: fmt.Sprintf("(%d", from), Stop: int64(to), Count: pageSize}
	found, err := c.ZRangeArgsWithScores(ctx, span).Result()
	page := IndexPage{End: to}
	if err == nil && len(found) == pageSize {
		page.End = event.Time(found[pageSize-1].Score)
		span.Stop, span.Count = int64(page.End), 0
		found, err = c.ZRangeArgsWithScores(ctx, span).Result()
	}
	for _, z := range found {
		member, _ := z.Member.(string)
		page.Members = append(page.Members, member)
	}
	return page, err
}

// Field is one field of a hash.
type Field struct{ Name, Value string }

// Fields lists a hash of any size. A field may come twice if the hash shrinks meanwhile.
func (c *Conn) Fields(ctx context.Context, key string) iter.Seq2[Field, error] {
	return func(yield func(Field, error) bool) {
		scan := c.HScan(ctx, key, 0, "", pageSize).Iterator()
		var pair []string
		for value := range scan.Vals(ctx) {
			if pair = append(pair, value); len(pair) == 2 {
				if !yield(Field{pair[0], pair[1]}, nil) {
					return
				}
				pair = pair[:0]
			}
		}
		if err := scan.Err(); err != nil {
			yield(Field{}, err)
		}
	}
}

// RecordCount returns how many records the producer and the services have.
func (db *DB) RecordCount(ctx context.Context, services []string) (count int64) {
	for _, shard := range db.Shards {
		count += db.HLen(ctx, shard.Orders()).Val()
		for _, service := range services {
			count += db.HLen(ctx, shard.Inbox(service).Records()).Val()
		}
	}
	return count
}
