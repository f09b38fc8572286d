package store

import "context"

// Pause returns who has paused a service, or nil.
func (db *DB) Pause(ctx context.Context, service string) (*Operator, error) {
	stored, err := db.field(ctx, db.pausedKey(), service)
	if err != nil || stored == nil {
		return nil, err
	}
	var by Operator
	return &by, Decode(stored, &by)
}

// SetPaused pauses or resumes a service, with a record.
func (db *DB) SetPaused(ctx context.Context, service string, paused bool, by Operator) error {
	action := by.Did("resume")
	if action.Service = service; paused {
		action.What = "pause"
	}
	if err := db.Record(ctx, action); err != nil {
		return err
	}
	if paused {
		return db.setField(ctx, db.pausedKey(), service, Encode(&by))
	}
	return db.HDel(ctx, db.pausedKey(), service).Err()
}
