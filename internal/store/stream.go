package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// EntryID is the id that Redis gave to an entry of a stream. Ids only grow.
type EntryID struct {
	Time event.Time
	seq  int64
}

// EntryIDOf returns an entry's id.
func EntryIDOf(entry redis.XMessage) EntryID {
	first, second, _ := strings.Cut(entry.ID, "-")
	ms, _ := strconv.ParseInt(first, 10, 64) // Redis wrote both numbers
	seq, _ := strconv.ParseInt(second, 10, 64)
	return EntryID{event.Time(ms), seq}
}

// After reports whether id is later than other.
func (id EntryID) After(other EntryID) bool {
	return id.Time > other.Time || id.Time == other.Time && id.seq > other.seq
}

func (id EntryID) successor() string { return fmt.Sprintf("%d-%d", id.Time, id.seq+1) }
