package warehouse

import (
	"slices"

	"orderflow/internal/event"
)

// Status is how far a task has come.
type Status string

// The statuses of a task.
const (
	AwaitingPayment Status = "awaiting_payment"
	Ready           Status = "ready"
	PartlyShipped   Status = "partly_shipped"
	Shipped         Status = "shipped"
	Done            Status = "done"
	Cancelled       Status = "cancelled"
)

// task holds what has happened to an order's goods. Its status and what it reserves
// follow from that, so it cannot be done and still reserve something.
type task struct {
	Lines    []line   `cbor:"5,keyasint,omitempty"`
	Packages []string `cbor:"3,keyasint,omitempty"`
	// Refunded is the sum of the refunds.
	Refunded int64 `cbor:"4,keyasint,omitempty"`
	// Ready means that the goods may be sent: the order is paid, or is to be paid on delivery.
	Ready         bool `cbor:"6,keyasint,omitempty"`
	Received      bool `cbor:"7,keyasint,omitempty"`
	Cancelled     bool `cbor:"8,keyasint,omitempty"`
	FullyRefunded bool `cbor:"9,keyasint,omitempty"`
}

// line is one product of a task.
type line struct {
	_        struct{} `cbor:",toarray"`
	SKU      string
	Quantity int64
	Shipped  int64
	// Released was refunded before it was shipped. Restocked was shipped, and is back on hand.
	Released, Restocked int64
}

func (l line) unshipped() int64 { return max(0, l.Quantity-l.Shipped-l.Released) }

func (t *task) reserved(l line) int64 {
	if !t.Ready || t.Cancelled || t.FullyRefunded {
		return 0
	}
	return l.unshipped()
}

func (t *task) status() Status {
	hasUnshipped := slices.ContainsFunc(t.Lines, func(l line) bool { return l.unshipped() > 0 })
	switch started := len(t.Packages) > 0; {
	case t.Cancelled:
		return Cancelled
	case t.Received && (!hasUnshipped || t.FullyRefunded):
		return Done
	case started && !hasUnshipped:
		return Shipped
	case t.FullyRefunded, len(t.Lines) > 0 && !hasUnshipped: // the second: every item was refunded
		return Cancelled
	case started:
		return PartlyShipped
	case t.Ready:
		return Ready
	default:
		return AwaitingPayment
	}
}

// add adds each count to one number of its product's line. A product without a line
// gets one, since an operator may have skipped the event that listed it.
func (t *task) add(counts []event.Count, number func(*line) *int64) {
	if len(counts) == 0 {
		return
	}
	left := make(map[string]int64, len(counts))
	for _, c := range counts {
		left[c.SKU] = c.Quantity
	}
	for i := range t.Lines {
		l := &t.Lines[i]
		*number(l) += left[l.SKU]
		delete(left, l.SKU)
	}
	for _, c := range counts {
		if left[c.SKU] > 0 {
			t.Lines = append(t.Lines, line{SKU: c.SKU})
			*number(&t.Lines[len(t.Lines)-1]) = c.Quantity
		}
	}
}

// settleReleases corrects the lines whose released pieces turn out to have been shipped.
func (t *task) settleReleases() {
	for i := range t.Lines {
		if l := &t.Lines[i]; l.Quantity > 0 {
			l.Released = min(l.Released, max(0, l.Quantity-l.Shipped))
		}
	}
}

// restock puts returned goods back on hand, if the shop says so. It undoes only
// the shipping that this task has counted.
func (t *task) restock(d *event.Data) {
	if !d.Restock {
		return
	}
	t.add(d.Returned, func(l *line) *int64 { return &l.Restocked })
	for i := range t.Lines {
		t.Lines[i].Restocked = min(t.Lines[i].Restocked, t.Lines[i].Shipped)
	}
}
