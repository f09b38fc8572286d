package mq

import (
	"maps"
	"slices"
	"sync"

	"orderflow/internal/naming"
)

// share tracks whether this replica has the queues that it should.
type share struct {
	mu sync.Mutex
	// members and route are those of the last allocation. It is settled if it
	// changed nothing and met no trouble.
	members []string
	route   []naming.Queue
	settled bool

	// down holds the brokers that do not answer, or do not count this replica.
	down map[string]bool
	// stale holds the brokers whose queues the next allocation must drop. That is
	// the only way to abandon pulls which hang on a connection that has died.
	stale map[string]bool
}

func newShare() *share { return &share{down: map[string]bool{}, stale: map[string]bool{}} }

func (s *share) setDown(broker string, down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down[broker] != down {
		s.down[broker], s.settled = down, false
		s.stale[broker] = s.stale[broker] || down
	}
}

func (s *share) startOver(broker string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale[broker], s.settled = true, false
}

// begin starts an allocation, and returns the brokers that it must leave out.
func (s *share) begin(members []string, route []naming.Queue) (leftOut map[string]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	leftOut = maps.Clone(s.down)
	s.members, s.route, s.settled = members, route, true
	for broker, stale := range s.stale {
		leftOut[broker], s.settled = leftOut[broker] || stale, s.settled && !stale
	}
	clear(s.stale)
	return leftOut
}

func (s *share) unsettle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = false
}

func (s *share) fits(members []string, route []naming.Queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settled && slices.Equal(s.members, members) && slices.Equal(s.route, route)
}
