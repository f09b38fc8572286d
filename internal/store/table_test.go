package store_test

import (
	"cmp"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/store"
	"orderflow/internal/store/storetest"
)

type tally struct{ N int }

func totalsKey(shard store.Shard) string { return shard.Inbox("any").Totals() }

func increment(_ int, r *tally, tx *store.Tx) bool {
	r.N++
	tx.Add(totalsKey(tx.Shard), "n", 1)
	return true
}

func newTable(db *store.DB, room store.Room) *store.Table[tally] {
	return store.NewTable[tally](db, store.Shard.Orders, room)
}

func get(t *testing.T, table *store.Table[tally], ids ...string) []tally {
	records, err := table.Get(t.Context(), ids...)
	require.NoError(t, err)
	return records
}

func TestCompetingWritersLoseNoUpdate(t *testing.T) {
	db := storetest.New(t)
	tables := []*store.Table[tally]{newTable(db, store.NeedsRoom), newTable(db, store.NeedsRoom), newTable(db, store.NeedsRoom)}
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			for range 20 {
				assert.NoError(t, cmp.Or(tables[i%3].Update([]string{"a", "b", "a"}, increment)...))
			}
		})
	}
	writers.Wait()
	assert.Equal(t, []tally{{480}, {240}, {0}}, get(t, tables[0], "a", "b", "c"))
	require.Equal(t, db.ShardOf("a"), db.ShardOf("b"))
	assert.Equal(t, "720", db.HGet(t.Context(), totalsKey(db.ShardOf("a")), "n").Val())
}

func TestABatchThatCannotBeWrittenWholeWritesNothing(t *testing.T) {
	db := storetest.New(t)
	table, key := newTable(db, store.NeedsRoom), totalsKey(db.ShardOf("a"))
	for name, spoil := range map[string][]any{
		"a key of another type": {"SET", key, "text"},
		"a total that is text":  {"HSET", key, "n", "1.5"},
		"a total at its limit":  {"HSET", key, "n", "9223372036854775807"},
	} {
		require.NoError(t, db.Del(t.Context(), key).Err())
		require.NoError(t, db.Do(t.Context(), spoil...).Err())
		assert.ErrorContains(t, table.Update([]string{"a"}, increment)[0], key, name)
		assert.Equal(t, []tally{{0}}, get(t, table, "a"), name)
	}
}

func TestAShardThatCannotBeWrittenLeavesTheOthersAlone(t *testing.T) {
	db := storetest.New(t)
	table, ids := newTable(db, store.NeedsRoom), []string{"c", "a", "d"}
	require.NotEqual(t, db.ShardOf("a"), db.ShardOf("c"))
	require.NotEqual(t, db.ShardOf("a"), db.ShardOf("d"))
	require.NoError(t, db.Set(t.Context(), totalsKey(db.ShardOf("a")), "text", 0).Err())
	errs := table.Update(ids, increment)
	require.ErrorContains(t, errs[1], "WRONGTYPE")
	require.NoError(t, cmp.Or(errs[0], errs[2]))
	assert.Equal(t, []tally{{1}, {0}, {1}}, get(t, table, ids...))
}

func TestOneShardTakesMoreRecordsThanLuaCanUnpack(t *testing.T) {
	db := storetest.New(t)
	var ids []string
	for i := 0; len(ids) < 9000; i++ {
		if id := fmt.Sprint(i); db.ShardOf(id).Index == 0 {
			ids = append(ids, id)
		}
	}
	table := newTable(db, store.NeedsRoom)
	require.NoError(t, cmp.Or(table.Update(ids, func(i int, r *tally, tx *store.Tx) bool {
		r.N = i
		tx.Index(tx.Shard.Activity(), ids[i], tx.Now)
		return true
	})...))
	assert.Equal(t, []tally{{1000}, {8999}}, get(t, table, ids[1000], ids[8999]))
	assert.EqualValues(t, 9000, db.ZCard(t.Context(), db.Shards[0].Activity()).Val())
}

func TestAFullRedisRefusesOnlyNewWork(t *testing.T) {
	db := storetest.New(t)
	require.NoError(t, db.ConfigSet(t.Context(), "maxmemory", "1").Err())
	assert.ErrorContains(t, newTable(db, store.NeedsRoom).Update([]string{"a"}, increment)[0], "OOM")
	assert.NoError(t, newTable(db, store.EvenWhenFull).Update([]string{"a"}, increment)[0])
}

func TestADamagedRecordFailsAlone(t *testing.T) {
	db := storetest.New(t)
	require.NoError(t, db.HSet(t.Context(), db.ShardOf("a").Orders(), "a", "not a record").Err())
	errs := newTable(db, store.NeedsRoom).Update([]string{"a", "b"}, increment)
	assert.ErrorContains(t, errs[0], "is not in format 2")
	assert.NoError(t, errs[1])
	assert.Equal(t, "not a record", db.HGet(t.Context(), db.ShardOf("a").Orders(), "a").Val())
}
