package event

// Snapshot is an order as of one of its events. Each webhook's body has one, so
// that a receiver need remember nothing of the earlier events.
type Snapshot struct {
	Status string `json:"status"`
	// Items are those ordered, as last amended. They are nil if that is not on record.
	Items []Item `json:"items,omitzero"`
	// Unshipped is what is still to be sent. An order that is called off has nothing.
	Unshipped []Count `json:"unshipped"`
	// Refunded is the sum of the refunds.
	Refunded int64 `json:"refunded"`
	// Metadata is what the order was created with.
	Metadata Metadata `json:"metadata"`
	// Events holds the latest of the shop's own events of each type.
	Events map[Type]OwnEvent `json:"events"`
}

// OwnEvent is one of the shop's own events, as a Snapshot shows it.
type OwnEvent struct {
	Type       Type     `json:"type"`
	Ref        string   `json:"ref"`
	Sequence   int      `json:"sequence"`
	OccurredAt Time     `json:"occurredAt,omitzero"`
	Metadata   Metadata `json:"metadata"`
}
