package event

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the dataversion that this build writes.
const Version = 1

const (
	specVersion  = "1.0"
	sourcePrefix = "/orderflow/"
)

// ErrOtherEnv marks an event of another deployment that shares the topic.
var ErrOtherEnv = errors.New("the event belongs to another environment")

// envelope is a CloudEvents 1.0 event in its JSON format.
type envelope[D writtenData | payload] struct {
	attributes

	Data D `json:"data"`
}

type attributes struct {
	SpecVersion string `json:"specversion"`
	ID          ID     `json:"id"`
	Source      string `json:"source"`
	Type        Type   `json:"type"`
	Subject     string `json:"subject"`
	Time        Time   `json:"time"`
	Seq         int    `json:"orderseq"`
	Version     int    `json:"dataversion"`
	TraceParent string `json:"traceparent,omitempty"`
	Backfill    bool   `json:"backfill,omitzero"`
	// Own tells one of the shop's own events from a type that only a newer build knows.
	Own bool `json:"ownevent,omitzero"`
}

// writtenData is Data as it is written: a refund states its amount even if that is 0.
type writtenData struct {
	*Data

	Amount *int64 `json:"amount,omitzero"`
}

// Received is an event read from a message. Unless it is Known, its data
// holds only the order id.
type Received struct {
	Event

	Version int
}

// Known reports whether this build can handle the event.
func (r Received) Known() bool { return known(r.Type, r.Own(), r.Version) }

// Encode returns the message that carries e in the environment env.
func Encode(e Event, env string) (Message, error) {
	data := writtenData{Data: &e.Data}
	if e.Data.Amount != 0 || e.Type == OrderRefunded {
		data.Amount = &e.Data.Amount
	}
	body, err := json.Marshal(&envelope[writtenData]{Data: data, attributes: attributes{
		SpecVersion: specVersion,
		ID:          e.ID,
		Source:      sourcePrefix + env,
		Type:        e.Type,
		Subject:     e.Data.OrderID,
		Time:        e.Time,
		Seq:         e.Seq,
		Version:     Version,
		TraceParent: e.TraceParent,
		Backfill:    e.Backfill,
		Own:         e.Own(),
	}})
	if err != nil {
		return Message{}, fmt.Errorf("encode %s: %w", e.Type, err)
	}
	return Message{ID: string(e.ID), Tag: string(e.Type), Key: e.Data.OrderID, Body: body}, nil
}

// Decoder reads messages for one environment.
type Decoder struct{ Env string }

// Decode reads a message. It ignores fields that it does not know.
func (d Decoder) Decode(m Message) (Received, error) {
	if m.Flaw != "" {
		return Received{}, errors.New(m.Flaw)
	}
	if len(m.Body) == 0 {
		return Received{}, errors.New("the body is empty")
	}
	var wire envelope[payload]
	wire.Data.of = &wire.attributes
	err := json.Unmarshal(m.Body, &wire)
	if from, ours := strings.CutPrefix(wire.Source, sourcePrefix); ours && from != d.Env {
		return Received{}, ErrOtherEnv
	}
	if wire.SpecVersion == "" && isPlain(m.Body) {
		return Received{}, errors.New("this is not a CloudEvent; to read the plain form, set plain_form.enabled and run `orderctl setup`")
	}
	if err != nil {
		return Received{}, Explain(err)
	}
	if err := wire.check(d.Env); err != nil {
		return Received{}, err
	}
	r := Received{
		Event:   Event{ID: wire.ID, Type: wire.Type, Time: wire.Time, Seq: wire.Seq, TraceParent: wire.TraceParent, Backfill: wire.Backfill},
		Version: wire.Version,
	}
	r.Data.OrderID = wire.Subject
	if !known(wire.Type, wire.Own, wire.Version) {
		return r, nil
	}
	if err := wire.Data.finish(); err != nil {
		return Received{}, fmt.Errorf("data.%w", Explain(err))
	}
	r.Data = wire.Data.data
	if err := wire.checkData(&r.Data); err != nil {
		return Received{}, fmt.Errorf("data.%w", err)
	}
	return r, nil
}

func isPlain(body []byte) bool {
	var probe struct {
		SpecVersion jsontext.Value `json:"specversion"`
	}
	return json.Unmarshal(body, &probe) == nil && probe.SpecVersion == nil
}

func (a *attributes) check(env string) error {
	return cmp.Or(
		expect(a.SpecVersion == specVersion, "specversion", "must be 1.0"),
		expect(a.Source == sourcePrefix+env, "source", "must be /orderflow/ and the environment's name"),
		CheckID("id", string(a.ID)),
		CheckID("type", string(a.Type)),
		expect(!a.Own || !a.Type.Known(), "ownevent", "cannot be set on one of Orderflow's events"),
		expect(a.Subject != "", "subject", "must hold the order id"),
		CheckOrderID(a.Subject),
		expect(a.Time != 0, "time", "is required"),
		expect(a.Seq >= 1, "orderseq", "must be 1 or more"),
		expect(a.Version >= 1, "dataversion", "must be 1 or more"),
	)
}

func (a *attributes) checkData(d *Data) error {
	overpayment := a.Type == OrderOverpaid || a.Type == OrderOverpaymentReturned
	refund := a.Type == OrderRefunded || a.Type == OrderOverpaymentReturned
	return cmp.Or(
		d.CheckLimits(),
		expect(d.OrderID == a.Subject, "orderId", "differs from the event's subject"),
		expect(d.UserID != "", "userId", "is required"),
		expect(d.Currency != "", "currency", "is required"),
		expect(a.Own == (d.Ref != ""), "ref", "belongs on the shop's own events, and only there"),
		expect(a.Type != OrderAmended || d.AmendID != "", "amendId", "is required"),
		expect(a.Type != OrderShipped || d.PackageID != "", "packageId", "is required"),
		expect(!refund || d.RefundID != "", "refundId", "is required"),
		expect(!overpayment || d.PaymentID != "", "paymentId", "is required"),
		expect(!overpayment || d.Amount > 0, "amount", "is required"),
	)
}
