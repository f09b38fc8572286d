package setup

import (
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// renumber returns a service's record with each plain-form step as the event of the
// history that has its key. The service so passes over what it has had, and gets the rest.
func renumber(old *format1Record, o *order.Order, service string, tx *store.Tx) (inbox.Record, error) {
	if o.Empty() && len(old.Receipts) > 0 { // the order is damaged, and the record is all that is left of it
		return old.Record, nil
	}
	record, places := inbox.Record{Cursor: old.Cursor, State: old.State}, placesByKey(o)
	// arrive counts an event as having reached the service, unless it has as a numbered one.
	arrive := func(place int) event.Event {
		e := o.Event(place)
		if _, has := old.Has(e.Seq); !has {
			tx.Digest(tx.Shard.Inbox(service).Arrived(), &e)
		}
		return e
	}
	for _, receipt := range old.Receipts {
		place, known := places[receipt.Key]
		switch {
		case receipt.Outcome == format1Repeated || receipt.Outcome == format1Dismissed:
		case receipt.Seq != 0:
			record.AddReceipt(receipt)
		case known && record.Receipt(place+1).Seq == 0:
			e := arrive(place)
			receipt.EventID, receipt.Seq, receipt.Position = e.ID, e.Seq, event.Position{} // that was the shop's message's
			record.AddReceipt(receipt)
		}
	}
	for i, w := range old.Waiting {
		place, known := places[w.Key]
		seq := w.Seq
		if seq == 0 && known {
			seq = place + 1
		}
		if _, has := record.Has(seq); has { // also where seq is 0: the intake has that message now
			continue
		}
		if w.Seq == 0 {
			e := arrive(place)
			message, err := event.Encode(e, o.Env)
			if err != nil {
				return record, err
			}
			w = inbox.Waiting{EventID: e.ID, Seq: e.Seq, Key: w.Key, Message: message}
		}
		record.Waiting = append(record.Waiting, w)
		if i == 0 {
			record.Hold = old.Hold
		}
	}
	inbox.Reindex(tx, service, o.ID, &old.Record, &record)
	return record, nil
}
