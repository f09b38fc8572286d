package inbox

import (
	"github.com/fxamacker/cbor/v2"

	"orderflow/internal/event"
)

// Record is all that a service knows of one order.
type Record struct {
	// Cursor is the sequence number up to which every event is over with. Only in
	// a record from stored format 1 can a later one be over with too.
	Cursor int `cbor:"1,keyasint,omitempty"`
	// State is the handler's own.
	State    cbor.RawMessage `cbor:"3,keyasint,omitzero"`
	Receipts []Receipt       `cbor:"4,keyasint,omitempty"`
	Waiting  []Waiting       `cbor:"5,keyasint,omitempty"`
	// Hold says why the first of the Waiting events is not done yet.
	Hold Hold `cbor:"6,keyasint,omitzero"`

	// edits counts the changes that the lengths above need not show.
	edits int
}

// Receipt records that an event is over with.
type Receipt struct {
	EventID  event.ID       `cbor:"1,keyasint"`
	Seq      int            `cbor:"2,keyasint,omitempty"`
	Key      event.Key      `cbor:"3,keyasint"`
	Time     event.Time     `cbor:"4,keyasint"`
	Replica  string         `cbor:"5,keyasint,omitempty"`
	Position event.Position `cbor:"6,keyasint"`
	Failures int            `cbor:"7,keyasint,omitempty"`
	Outcome  Outcome        `cbor:"8,keyasint,omitempty"`
}

// Outcome is how an event came to be over with.
type Outcome uint8

// The numbers are stored.
const (
	// Applied means that the event took effect.
	Applied Outcome = iota
	// Called means that it took effect, and that the webhook accepted it.
	Called
	// CaughtUp means that it changed state and totals, but sent nothing.
	CaughtUp
	// Skipped means that an operator moved the order past it.
	Skipped
	// Ignored means that the service's settings pass over its type.
	Ignored
)

func (o Outcome) String() string {
	return [...]string{"applied", "called", "caught-up", "skipped", "ignored"}[o]
}

// Waiting is an event that has left the broker and is not over with.
type Waiting struct {
	EventID event.ID      `cbor:"1,keyasint"`
	Seq     int           `cbor:"2,keyasint,omitempty"`
	Message event.Message `cbor:"3,keyasint"`
	Key     event.Key     `cbor:"4,keyasint"`

	// decoded saves reading the message again before the record is stored.
	decoded *event.Received
}

// Reason says why an order is held.
type Reason string

const (
	// Calling means that an outside call is under way or about to be.
	Calling Reason = "calling"
	// Woken means that an operator has moved the order on, and a replica is to look at it.
	Woken Reason = "woken"
	// Retrying means that an attempt has failed and another will follow.
	Retrying Reason = "retrying"
	// Parked means that the order waits for an operator.
	Parked Reason = "parked"
	// Early means that an event before the waiting one has not come yet.
	Early Reason = "early"
	// Unknown means that the event needs a newer build.
	Unknown Reason = "unknown"
)

// Stuck lists the reasons that operators can look orders up by.
var Stuck = []Reason{Parked, Retrying, Early, Unknown}

// Hold says why an order's first waiting event is not done, and what happens
// next. It is zero when nothing waits.
type Hold struct {
	Reason Reason     `cbor:"1,keyasint,omitempty"`
	Since  event.Time `cbor:"2,keyasint,omitzero"`
	// Due is when any replica may take the order up. While a worker holds the
	// Lease, it is the lease's end.
	Due   event.Time `cbor:"3,keyasint,omitzero"`
	Lease uint64     `cbor:"4,keyasint,omitempty"`

	Failures int `cbor:"5,keyasint,omitempty"`
	// Strikes counts the failures that were the order's own fault, as far as
	// one can tell.
	Strikes  int        `cbor:"6,keyasint,omitempty"`
	FailedAt event.Time `cbor:"7,keyasint,omitzero"`
	Cause    string     `cbor:"8,keyasint,omitempty"`
	Detail   string     `cbor:"9,keyasint,omitempty"`
}

// become changes the reason, and keeps the time of a reason that stays.
func (h *Hold) become(reason Reason, now event.Time) {
	if h.Reason != reason {
		h.Reason, h.Since = reason, now
	}
	h.Due, h.Lease = 0, 0
}

// Receipt returns the receipt for a sequence number, or a zero one.
func (r *Record) Receipt(seq int) Receipt {
	for _, receipt := range r.Receipts {
		if receipt.Seq == seq {
			return receipt
		}
	}
	return Receipt{}
}

// Over reports whether the event with this sequence number is over with.
func (r *Record) Over(seq int) bool { return seq <= r.Cursor || r.Receipt(seq).Seq != 0 }

// Has reports whether the event with this sequence number has reached the
// service, and its id if that is still on record.
func (r *Record) Has(seq int) (event.ID, bool) {
	if r.Over(seq) {
		return r.Receipt(seq).EventID, true
	}
	for _, w := range r.Waiting {
		if w.Seq == seq {
			return w.EventID, true
		}
	}
	return "", false
}

// finish moves the order past its first waiting event.
func (r *Record) finish(outcome Outcome, by string, now event.Time) {
	w := &r.Waiting[0]
	r.AddReceipt(Receipt{
		EventID: w.EventID, Seq: w.Seq, Key: w.Key, Time: now, Replica: by,
		Position: w.Message.Position, Failures: r.Hold.Failures, Outcome: outcome,
	})
	r.Waiting, r.Hold = r.Waiting[1:], Hold{}
}

// AddReceipt records that an event is over with, and moves the cursor as far as it can go.
func (r *Record) AddReceipt(receipt Receipt) {
	r.Receipts = append(r.Receipts, receipt)
	for r.Over(r.Cursor + 1) {
		r.Cursor++
	}
}
