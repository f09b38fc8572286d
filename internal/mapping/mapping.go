// Package mapping turns the messages of a shop's own producers into commands. It is pure.
//
// With an entry in the settings, the user has said what each field means, and nothing is
// inferred. Without one, fields are read by their names, and a default never fills a gap
// that an unread field could fill. A message that cannot be read is rejected with the cause.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
}

// reading is a message as far as it has been read.
type reading struct {
	reports []*order.Report
	// orderID is set as soon as it is known, so that a rejection lies with its order.
	orderID string
	eventID string
	unread  string
}

// Map reads a message.
func (m *Mapper) Map(raw event.Message) Result {
	message := m.open(&raw)
	read, err := m.read(message)
	offer := order.Offer{Message: raw, Fingerprint: raw.Fingerprint()}
	result := Result{Unread: read.unread}
	if err != nil {
		offer.OrderID, offer.Cause = message.likelyOrder(read.orderID), err.Error()
		if detailed, ok := errors.AsType[*detailedError](err); ok {
			offer.Detail = detailed.detail
		}
		result.Offers = append(result.Offers, offer)
		return result
	}
	source := &event.Source{Fingerprint: offer.Fingerprint, Unread: event.Metadata(read.unread)}
	if event.CheckID("eventId", read.eventID) == nil {
		source.EventID = read.eventID
	}
	offer.OneOfSeveral = len(read.reports) > 1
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
	return m.readUnmapped(message)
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

// namedOrder finds an order id at any depth, also in JSON that is cut off or inside a string.
var namedOrder = regexp.MustCompile(`(?i)"(?:` + strings.ReplaceAll(strings.Join(orderIDNames, "|"), "order", "order[_-]?") + `)\\*"\s*:\s*\\*"?([^"\\,{}\[\]]+)`)

// likelyOrder returns the order under which a rejected message is kept, or "". It
// may be a guess, since it only decides whose trace shows the message.
func (m *message) likelyOrder(known string) string {
	candidates := []string{known}
	if match := namedOrder.FindStringSubmatch(cmp.Or(m.text, string(m.Body))); match != nil && match[1] != "null" {
		candidates = append(candidates, match[1])
	}
	candidates = append(candidates, m.keysBut(scalarText(gjson.Get(m.text, "eventId")))...)
	for _, candidate := range candidates {
		if id := strings.TrimSpace(candidate); event.CheckOrderID(id) == nil {
			return id
		}
	}
	return ""
}

// keysBut returns the message's keys, less the one that is its event id.
func (m *message) keysBut(eventID string) []string {
	return slices.DeleteFunc(strings.Fields(m.Key), func(key string) bool { return key == eventID })
}
