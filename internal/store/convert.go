package store

import (
	"bytes"
	"context"
	"log/slog"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Conversion rewrites a table's records from an older format in today's.
type Conversion[Old, New any] struct {
	From  byte
	Table func(Shard) string
	// Convert returns the new form of a page of one shard's records, and lists the writes that go with them.
	Convert func(ctx context.Context, orderIDs []string, old []Old, tx *Tx) ([]New, error)
}

// Run converts the records, and returns how many it did. Each record says which
// format it has, so Run can be interrupted and repeated. A damaged one stays as it is.
func (c Conversion[Old, New]) Run(ctx context.Context, db *DB) (converted int, err error) {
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

func (c Conversion[Old, New]) scan(ctx context.Context, db *DB, shard Shard) (found int, err error) {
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
func (c Conversion[Old, New]) convert(ctx context.Context, db *DB, shard Shard, page []Field) (readable int, err error) {
	tx := &Tx{Shard: shard, records: c.Table(shard)}
	var ids []string
	var old []Old
	for _, field := range page {
		var record Old
		if err := decodeFormat(c.From, field.Name, field.Value, &record); err != nil {
			slog.Warn("left a damaged record as it is", "key", tx.records, "error", err)
			continue
		}
		if !slices.Contains(ids, field.Name) { // a scan may give one twice
			ids, old = append(ids, field.Name), append(old, record)
			tx.guarded, tx.stamps = append(tx.guarded, field.Name), append(tx.stamps, stampOf(field.Value))
		}
	}
	if len(ids) == 0 {
		return 0, nil
	}
	converted, err := c.Convert(ctx, ids, old, tx)
	if err != nil {
		return 0, err
	}
	var encoded bytes.Buffer
	for i, id := range ids {
		tx.key(tx.records, "hash").open("HSET").with(id, encodeRecord(&converted[i], &encoded))
	}
	return len(ids), db.write(ctx, tx, func(redis.Pipeliner) {})
}

// ReadFormat reads records from one hash. One that is missing, damaged or in another format is a zero value.
func ReadFormat[R any](ctx context.Context, db *DB, format byte, key string, orderIDs []string) ([]R, error) {
	values, err := db.HMGet(ctx, key, orderIDs...).Result()
	records := make([]R, len(orderIDs))
	for i, value := range values {
		stored, _ := value.(string)
		var record R
		if decodeFormat(format, orderIDs[i], stored, &record) == nil {
			records[i] = record
		}
	}
	return records, err
}
