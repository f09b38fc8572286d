package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// SnapshotTerm is how long a snapshot outlives its last renewal.
const SnapshotTerm = 30 * time.Second

var (
	errSnapshotBusy = errors.New("another reconcile is running; one that was killed counts for up to 30 s")
	errSnapshotLost = errors.New("the snapshot has expired, so nothing read from it can be trusted; run it again")
)

// snapshotScript keeps a shard's snapshot KEYS[1] alive for ARGV[2] ms, if it is
// that of ARGV[1], and then returns 1. With ARGV[3] it starts one if there is
// none. The other KEYS are pairs of a hash and the name of its frozen copy.
var snapshotScript = redis.NewScript(string(NeedsRoom) + `
if ARGV[3] and redis.call('HSETNX', KEYS[1], '', ARGV[1]) == 1 then
  for i = 2, #KEYS, 2 do
    redis.call('UNLINK', KEYS[i + 1])
    redis.call('COPY', KEYS[i], KEYS[i + 1])
  end
end
if redis.call('HGET', KEYS[1], '') ~= ARGV[1] then return 0 end
for i = 1, #KEYS, 2 do redis.call('PEXPIRE', KEYS[i], ARGV[2]) end
return 1`)

// Snapshot holds each shard's records and totals still for a reader, while
// traffic goes on. It copies the totals, and each record when it first changes.
type Snapshot struct {
	db       *DB
	services []string
	owner    string
}

// Freeze starts a snapshot of the services' totals and of all records. It needs
// Renew within each SnapshotTerm, and Close.
func (db *DB) Freeze(ctx context.Context, services []string) (*Snapshot, error) {
	s := &Snapshot{db, services, rand.Text()}
	if err := s.keep(ctx, errSnapshotBusy, SnapshotTerm.Milliseconds(), "start"); err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// Renew extends the snapshot. If it succeeds, all that was read before is right.
func (s *Snapshot) Renew(ctx context.Context) error {
	return s.keep(ctx, errSnapshotLost, SnapshotTerm.Milliseconds())
}

// Close ends the snapshot.
func (s *Snapshot) Close(ctx context.Context) {
	_ = s.keep(context.WithoutCancel(ctx), nil, 0) // or else it expires
}

func (s *Snapshot) keep(ctx context.Context, notOurs error, args ...any) error {
	for _, shard := range s.db.Shards {
		keys := []string{shard.snapshot()}
		for _, service := range s.services {
			keys = append(keys, shard.Inbox(service).Totals(), shard.Inbox(service).FrozenTotals())
		}
		ours, err := snapshotScript.Run(ctx, s.db, keys, append([]any{s.owner}, args...)...).Bool()
		if err == nil && !ours {
			err = notOurs
		}
		if err != nil {
			return err
		}
	}
	return nil
}
