package warehouse

import (
	"github.com/fxamacker/cbor/v2"

	"orderflow/internal/service"
)

// format1Task is a task in stored format 1, which kept its status and its reservations.
type format1Task struct {
	Status Status `cbor:"1,keyasint"`
	Lines  []struct {
		_                           struct{} `cbor:",toarray"`
		SKU                         string
		Quantity, Reserved, Shipped int64
	} `cbor:"2,keyasint"`
	Packages []string `cbor:"3,keyasint"`
	Refunded int64    `cbor:"4,keyasint"`
}

// FromFormat1 converts a stored task, which then reserves exactly what it did. One
// that was done while it reserved stock is open again.
func FromFormat1(stored []byte) ([]byte, error) {
	old, err := service.State[format1Task](stored)
	if err != nil || old.Status == "" {
		return stored, err
	}
	t := task{Packages: old.Packages, Refunded: old.Refunded, Received: old.Status == Done}
	var reserved, unshipped int64
	for _, was := range old.Lines {
		l := line{SKU: was.SKU, Quantity: was.Quantity, Shipped: was.Shipped}
		t.Lines = append(t.Lines, l)
		reserved += was.Reserved
		unshipped += l.unshipped()
	}
	// Goods that are neither shipped nor reserved are not paid yet, or were given up.
	unreserved := unshipped > 0 && reserved == 0
	t.Ready = old.Status != AwaitingPayment && !unreserved
	t.Cancelled = old.Status == Cancelled && old.Refunded == 0 && reserved == 0 // the timer could close an order that was paid in the plain form
	t.FullyRefunded = old.Status == Cancelled && old.Refunded > 0 || old.Status == Done && unreserved
	return cbor.Marshal(&t)
}
