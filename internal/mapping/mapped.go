package mapping

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// maxOrders limits the list of order ids in one message.
const maxOrders = 1000

// readMapped reads a message as an entry says.
func (m *Mapper) readMapped(r *rule, message *message) (read reading, err error) {
	d := draft{mapper: m, action: r.action}
	var orderIDs []gjson.Result
	var taken [][]string
	var firstErr error // the other fields are still read, so that the unread ones are known
	for _, f := range r.fields {
		value, err := message.get(f.path)
		switch {
		case err != nil:
			return read, err
		case !hasValue(value) && f.needed:
			err = fmt.Errorf("%s is mapped to %s, which the message lacks", f.name, f.path)
		case !hasValue(value):
		case f.name == "orderId":
			orderIDs = value.Array() // of one, unless it is a list
		default:
			err = d.set(f.name, value)
		}
		if !errors.Is(err, errLeftOut) {
			taken = append(taken, f.reads...)
			firstErr = cmp.Or(firstErr, err)
		}
	}
	if len(orderIDs) > 0 {
		read.orderID = scalarText(orderIDs[0])
	}
	var forwarded string
	if message.jsonErr == nil {
		taken = append(taken, r.alsoReads...)
		body := gjson.Parse(message.text)
		read.eventID = scalarText(body.Get("eventId"))
		forwarded, read.unread, err = m.divide(body, taken, r.envelope)
	}
	if err := cmp.Or(err, firstErr); err != nil {
		return read, err
	}
	if len(orderIDs) == 0 || len(orderIDs) > maxOrders {
		return read, fmt.Errorf("orderId must give from 1 to %d orders", maxOrders)
	}
	for _, id := range orderIDs {
		report, err := d.report(id, forwarded)
		if err != nil {
			return read, err
		}
		report.IfAllowed = r.IfAllowed
		read.reports = append(read.reports, report)
	}
	return read, nil
}
