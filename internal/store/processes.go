package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"orderflow/internal/event"
)

// Process is a producer's or a consumer's report on itself.
type Process struct {
	Instance string `json:"instance" cbor:"1,keyasint"`
	// Service is empty for a producer.
	Service    string            `json:"service,omitempty"    cbor:"2,keyasint,omitempty"`
	WaitingFor map[string]string `json:"waitingFor,omitempty" cbor:"3,keyasint,omitempty"`
	Reported   event.Time        `json:"reported"             cbor:"4,keyasint"`
	// ClockAhead is how far its clock is ahead of Redis's.
	ClockAhead int64 `json:"clockAheadMs" cbor:"5,keyasint,omitempty"`
}

// ReportProcess stores a process's report.
func (db *DB) ReportProcess(ctx context.Context, p Process) (err error) {
	if p.Reported, err = db.Now(ctx); err != nil {
		return err
	}
	p.ClockAhead = int64(event.TimeOf(time.Now()) - p.Reported)
	return db.setField(ctx, db.processesKey(), p.Instance, Encode(&p))
}

// ForgetProcess removes the report of a process that stops.
func (db *DB) ForgetProcess(ctx context.Context, instance string) error {
	return db.HDel(ctx, db.processesKey(), instance).Err()
}

// Processes returns the reports of the running processes, and removes those of
// the ones that died long ago.
func (db *DB) Processes(ctx context.Context) ([]Process, error) {
	now, err := db.Now(ctx)
	if err != nil {
		return nil, err
	}
	var running []Process
	for field, err := range db.Fields(ctx, db.processesKey()) {
		var p Process
		if err == nil {
			err = Decode([]byte(field.Value), &p)
		}
		if silence := now.Sub(p.Reported); err == nil && silence < Absent {
			running = append(running, p)
		} else if err == nil && silence > remembered {
			err = db.ForgetProcess(ctx, field.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(running, func(a, b Process) int { return strings.Compare(a.Instance, b.Instance) })
	return running, nil
}
