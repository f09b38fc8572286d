// Package mapping turns the messages of a shop's own producers into commands. It is pure.
//
// With an entry in the settings, the user has said what each field means, and nothing is
// inferred. Without one, fields are read by their names, and a default never fills a gap
// that an unread field could fill. A message that cannot be read is rejected with the cause.
package mapping

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// Mapper reads foreign messages. It is safe for concurrent use.
type Mapper struct {
	major, gbk  bool
	currency    string
	zone        *time.Location // nil if none is set
	forward     [][]string
	rules       []rule
	ignoredTags []string
}

// Result is what a message means.
type Result struct {
	// Offers has one for each order that the message concerns, and none if it is to be ignored.
	Offers []order.Offer
	// Unread is a JSON object of the fields that are neither mapped nor forwarded, or empty.
	Unread string
	// OtherOrders is set if a rejected message may be another order's than its one offer says.
	OtherOrders []string
}

// reading is a message as far as it has been read.
type reading struct {
	reports []*order.Report
	// orderIDs is set as soon as they are known, so that a rejection lies with its orders.
	orderIDs []string
	eventID  string
	unread   string
}

// Map reads a message.
func (m *Mapper) Map(raw event.Message) Result {
	message := m.open(&raw)
	read, err := m.read(message)
	offer := order.Offer{Message: raw, Fingerprint: raw.Fingerprint()}
	result := Result{Unread: read.unread}
	if err != nil {
		offer.Cause = err.Error()
		if detailed, ok := errors.AsType[*detailedError](err); ok {
			offer.Detail = detailed.detail
		}
		var ids []string
		ids, result.OtherOrders = message.likelyOrders(read.orderIDs)
		for _, id := range ids {
			offer.OrderID = id
			result.Offers = append(result.Offers, offer)
		}
		return result
	}
	source := &event.Source{Fingerprint: offer.Fingerprint}
	if len(read.reports) == 1 { // or else each order would keep the others' fields
		source.Unread = event.Metadata(read.unread)
	}
	if event.CheckID("eventId", read.eventID) == nil {
		source.EventID = read.eventID
	}
	for _, report := range read.reports {
		report.Command.Event.Source, report.Command.Arrived = source, raw.Stored
		offer.OrderID, offer.Report = report.Command.OrderID(), report
		result.Offers = append(result.Offers, offer)
	}
	return result
}

func (m *Mapper) read(message *message) (reading, error) {
	for i := range m.rules {
		r := &m.rules[i]
		fits, err := r.fits(message)
		if err != nil || fits && r.action == "" {
			return reading{}, err
		}
		if !fits {
			continue
		}
		read, err := m.readMapped(r, message)
		if err != nil {
			err = fmt.Errorf("%w (%s)", err, r.name)
		}
		return read, err
	}
	return m.readByNames(message, false)
}

// fits fails if it cannot tell, since a later entry must not get what may be this one's.
func (r *rule) fits(message *message) (bool, error) {
	// A message from a file, or one that a service kept in stored format 1, may name no topic.
	if r.Topic != "" && message.Topic != "" && r.Topic != message.Topic || r.Tag != "" && r.Tag != message.Tag {
		return false, nil
	}
	if r.When == nil {
		return true, nil
	}
	value, err := message.get(r.When.Path)
	if err != nil && message.isBareText() && r.When.Path != keyPath { // it has no fields
		return false, nil
	}
	return scalarText(value) == string(r.When.Is), err
}

// divide splits what the command has not taken of a body into what is forwarded, and the rest.
func (m *Mapper) divide(body gjson.Result, taken [][]string, envelope []string) (forwarded, unread string, err error) {
	_, left, err := partition(body, taken)
	if err != nil || !gjson.Parse(left).IsObject() {
		return "", "", err
	}
	forward := m.forward
	for _, path := range m.forward { // a field inside the envelope may be listed with or without it
		if len(envelope) > 0 && len(path) >= len(envelope) && slices.Equal(path[:len(envelope)], envelope) {
			forward = append(slices.Clip(forward), path[len(envelope):])
		}
	}
	return partition(gjson.Parse(lift(left, envelope)), forward)
}
