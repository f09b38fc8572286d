package store

import "context"

// OpenAlerts returns what SaveOpenAlerts has stored, or nil.
func (db *DB) OpenAlerts(ctx context.Context) ([]byte, error) {
	return db.field(ctx, db.alertsKey(), "open")
}

// SaveOpenAlerts works on a full Redis too, which is one of the alerts.
func (db *DB) SaveOpenAlerts(ctx context.Context, alerts []byte) error {
	return db.setField(ctx, db.alertsKey(), "open", alerts)
}
