package store

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"orderflow/internal/event"
)

// A digest is a hash with checksums of a set of events. Each event goes into one
// of its parts, by the second of its time, so the events that are under way at
// one moment leave the other parts as they are.
const digestParts = 64

// Parts is a set of a digest's parts.
type Parts uint64

// Digest adds an event to a digest.
func (tx *Tx) Digest(key string, e *event.Event) {
	part := int(e.Time.Sub(0) / time.Second % digestParts)
	tx.Add(key, strconv.Itoa(part), 1+int64(xxhash.Sum64String(string(e.ID))>>36)) // 28 bits, so no sum overflows
}

// Lacking returns the parts in which a service may lack one of the events that
// a shard had accepted when the call began.
func (db *DB) Lacking(ctx context.Context, shard Shard, service string) (Parts, error) {
	if db.settings.AcceptWeakDurability || db.minReplicas == 0 && db.settings.MinReplicas != nil {
		return math.MaxUint64, nil // such a Redis may forget that the service has had them
	}
	pipe := db.Pipeline()
	accepted, arrived := pipe.HGetAll(ctx, shard.Accepted()), pipe.HGetAll(ctx, shard.Inbox(service).Arrived())
	_, err := pipe.Exec(ctx)
	var lacking Parts
	for part := range digestParts {
		if field := strconv.Itoa(part); accepted.Val()[field] != arrived.Val()[field] {
			lacking |= 1 << part
		}
	}
	return lacking, err
}
