package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// maxOrders limits the list of order ids in one message.
const maxOrders = 1000

// mapped is a message that is being read as an entry says.
type mapped struct {
	draft    draft
	orderIDs []gjson.Result
	// taken holds the members that have been read, and absent the optional fields whose paths found nothing.
	taken  [][]string
	absent []string
}

func (m *Mapper) readMapped(r *rule, message *message) (read reading, err error) {
	found := mapped{draft: draft{mapper: m, action: r.action}, taken: slices.Clone(r.alsoReads)}
	var firstErr error // the other fields are still read, so that the unread ones are known
	for _, f := range r.fields {
		value, err := message.get(f.path)
		if err != nil {
			return read, err
		}
		firstErr = cmp.Or(firstErr, found.take(f, value))
	}
	for _, id := range found.orderIDs {
		read.orderIDs = append(read.orderIDs, scalarText(id))
	}
	var forwarded string
	if message.jsonErr == nil {
		body := gjson.Parse(message.text)
		read.eventID = scalarText(body.Get("eventId"))
		forwarded, read.unread, err = m.divide(body, found.taken, r.envelope)
	}
	if err := cmp.Or(err, firstErr, found.checkAbsent(merge(read.unread, forwarded))); err != nil {
		return read, err
	}
	if len(found.orderIDs) == 0 || len(found.orderIDs) > maxOrders {
		return read, fmt.Errorf("orderId must give from 1 to %d orders", maxOrders)
	}
	for _, id := range found.orderIDs {
		report, err := found.draft.report(id, forwarded)
		if err != nil {
			return read, err
		}
		report.IfAllowed = r.IfAllowed
		// Where the id is not in the body, two messages with one body may well be two parts.
		if len(found.orderIDs) == 1 && r.partID != "" && (read.eventID != "" || !slices.Contains(specialPaths, r.partID)) {
			report.StandIn = message.standIn(scalarText(id), read.eventID)
		}
		read.reports = append(read.reports, report)
	}
	return read, nil
}

// take gives the command what a field's path has found.
func (m *mapped) take(f mappedField, value gjson.Result) (err error) {
	switch {
	case !hasValue(value) && f.needed:
		err = fmt.Errorf("%s is mapped to %s, which the message lacks", f.name, f.path)
	case !hasValue(value):
		m.absent = append(m.absent, f.name)
	case f.name == "orderId":
		m.orderIDs = value.Array() // of one, unless it is a list
	default:
		err = m.draft.set(f.name, value)
	}
	if errors.Is(err, errLeftOut) {
		return nil
	}
	m.taken = append(m.taken, f.reads...)
	if f.name == "orderId" && len(m.orderIDs) > 1 { // no order may be forwarded the others' entries
		m.taken = append(m.taken, f.list...)
	}
	return err
}

// checkAbsent finds a mistyped path, where going without its field would decide about money or goods.
func (m *mapped) checkAbsent(unread string) error {
	var errs []error
	for _, field := range m.absent {
		switch field {
		case "payAmount":
			errs = append(errs, gap(field, unread, isMoney))
		case "items":
			errs = append(errs, gap(field, unread, isList))
		}
	}
	return joinCauses(errs)
}
