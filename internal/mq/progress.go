package mq

import (
	"context"
	"fmt"
	"time"
)

const (
	progressInterval = 3 * time.Second
	stallTime        = 15 * time.Second
)

// checkProgress reports a queue that has a backlog and does not move.
func (l *Listener) checkProgress(ctx context.Context) {
	var stall error
	for _, ln := range l.lanes.all() {
		backlog, err := l.stalledBacklog(ctx, ln)
		if err != nil {
			return // steer reports a missing broker
		}
		if backlog == 0 {
			continue
		}
		stall = fmt.Errorf("%s has %d messages and has not moved for %s", ln.queue, backlog, time.Since(ln.stillSince).Round(time.Second))
		if !ln.working() && !ln.failing.Load() {
			l.share.startOver(ln.queue.Broker) // the library has stopped delivering
		}
	}
	l.Health.Report("queue/"+l.Topic, stall)
}

// stalledBacklog returns the lane's backlog if it has stood still for too long.
func (l *Listener) stalledBacklog(ctx context.Context, ln *lane) (int64, error) {
	end, err := l.admin.MaxOffset(ctx, ln.queue)
	if err != nil {
		return 0, err
	}
	offset := ln.next.Load()
	if offset == 0 {
		if offset, err = l.admin.GroupOffset(ctx, l.Group, ln.queue); err != nil {
			return 0, err
		}
	}
	if offset != ln.seenOffset || offset >= end {
		ln.seenOffset, ln.stillSince = offset, time.Now()
	}
	if time.Since(ln.stillSince) < stallTime {
		return 0, nil
	}
	return end - offset, nil
}
