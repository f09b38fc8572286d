package store

import (
	"bytes"
	"context"
	"log/slog"

	"github.com/redis/go-redis/v9"
)

// Conversion rewrites a table's records from an older format in today's.
type Conversion[Old, Related, New any] struct {
	From  byte
	Table func(Shard) string
	// RelatedTable is one that has been converted already, or nil. Convert gets the same
	// order's record from there, or a zero value if that is missing or damaged.
	RelatedTable func(Shard) string
	Convert      func(orderID string, old *Old, related *Related) New
}

// Run converts the records, and returns how many it did. Each record says which
// format it has, so Run can be interrupted and repeated. A damaged one stays as it is.
func (c Conversion[Old, Related, New]) Run(ctx context.Context, db *DB) (converted int, err error) {
	for _, shard := range db.Shards {
		// A scan can miss records if Redis restarts meanwhile, so only one that finds nothing to do is the last.
		for found := -1; found != 0; converted += found {
			found, err = c.scan(ctx, db, shard)
			if err != nil {
				return converted, err
			}
		}
	}
	return converted, nil
}

func (c Conversion[Old, Related, New]) scan(ctx context.Context, db *DB, shard Shard) (found int, err error) {
	var page []Field
	flush := func() error {
		n, err := c.convert(ctx, db, shard, page)
		found, page = found+n, nil
		return err
	}
	for field, err := range db.Fields(ctx, c.Table(shard)) {
		if field.Value != "" && field.Value[0] == c.From {
			page = append(page, field)
		}
		if err == nil && len(page) == pageSize {
			err = flush()
		}
		if err != nil {
			return found, err
		}
	}
	err = flush()
	return found, err
}

// convert returns how many of the records could be read. If another writer has changed
// one of them it stores none, and the next scan finds them again.
func (c Conversion[Old, Related, New]) convert(ctx context.Context, db *DB, shard Shard, page []Field) (readable int, err error) {
	related, err := c.readRelated(ctx, db, shard, page)
	if err != nil {
		return 0, err
	}
	tx := &Tx{Shard: shard, records: c.Table(shard)}
	var encoded bytes.Buffer
	for i, field := range page {
		var old Old
		if err := decodeFormat(c.From, field.Name, field.Value, &old); err != nil {
			slog.Warn("left a damaged record as it is", "key", tx.records, "error", err)
			continue
		}
		record := c.Convert(field.Name, &old, &related[i])
		tx.guarded, tx.stamps = append(tx.guarded, field.Name), append(tx.stamps, stampOf(field.Value))
		tx.key(tx.records, "hash").open("HSET").with(field.Name, encodeRecord(&record, &encoded))
	}
	return len(tx.guarded), db.write(ctx, tx, func(redis.Pipeliner) {})
}

func (c Conversion[Old, Related, New]) readRelated(ctx context.Context, db *DB, shard Shard, page []Field) ([]Related, error) {
	related := make([]Related, len(page))
	if c.RelatedTable == nil || len(page) == 0 {
		return related, nil
	}
	ids := make([]string, len(page))
	for i, field := range page {
		ids[i] = field.Name
	}
	values, err := db.HMGet(ctx, c.RelatedTable(shard), ids...).Result()
	for i, value := range values {
		stored, _ := value.(string)
		var record Related
		if decodeRecord(ids[i], stored, &record) == nil {
			related[i] = record
		}
	}
	return related, err
}
