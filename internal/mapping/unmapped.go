package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// unmapped is a message that is being read by its fields' names.
type unmapped struct {
	draft   draft
	message *message
	members members
	// has holds the command's fields that the message gives.
	has map[string]bool
	// left holds the names of built-in fields whose values are of no use.
	left []string
	// takenOfItems holds the members that were read within the items.
	takenOfItems [][]string
}

// ReadAsFormat1 reads a message as the release with stored format 1 did: by its
// fields' names, with defaults for whatever it lacks, and with no items in a refund.
func (m *Mapper) ReadAsFormat1(raw event.Message) (*order.Report, error) {
	read, err := m.readByNames(m.open(&raw), true)
	if err != nil || len(read.reports) == 0 {
		return nil, cmp.Or(err, errors.New("the message is ignored"))
	}
	report := read.reports[0]
	report.Command.Event.Source = &event.Source{EventID: read.eventID}
	return report, nil
}

var unknownToFormat1 = []string{"payOnDelivery", "payBy", "restock"}

func (m *Mapper) readByNames(message *message, asFormat1 bool) (read reading, err error) {
	tagged := event.TypeOfTag(message.Tag)
	_, known := builtIns[tagged]
	body := gjson.Parse(message.text)
	switch {
	case !known && slices.ContainsFunc(m.ignoredTags, func(tag string) bool { return event.TypeOfTag(tag) == tagged }):
		return read, nil
	case !known && message.Tag != "" && message.isBareText():
		return read, unknownTag(message.Tag)
	case message.jsonErr != nil:
		return read, message.jsonErr
	case !body.IsObject():
		return read, errors.New("the body is not a JSON object" + mapIt)
	}
	all, err := membersOf(body)
	if err != nil {
		return read, fmt.Errorf("%w%s", err, mapIt)
	}
	read.orderIDs, read.eventID = []string{all.text("orderId")}, all.text("eventId")
	name := cmp.Or(message.Tag, all.text("eventType"))
	kind, known := builtIns[event.TypeOfTag(name)]
	if !known {
		read.unread = message.text
		return read, unknownTag(name)
	}
	u := &unmapped{draft: draft{mapper: m, action: kind.action}, message: message, members: all, has: map[string]bool{}}
	if asFormat1 {
		kind.fields = slices.DeleteFunc(slices.Clone(kind.fields), func(field string) bool {
			return slices.Contains(unknownToFormat1, field) || field == "items" && kind.action == order.Refund
		})
	}
	err = u.takeFields(kind.fields)
	_, left, _ := partition(body, u.taken(body)) // only a path into a string can fail
	forwarded, unread, _ := partition(gjson.Parse(left), m.forward)
	read.unread = unread
	if !asFormat1 {
		err = cmp.Or(err, u.takePaidAmount(), checkGaps(u, left))
	}
	var report *order.Report
	if err == nil {
		report, err = u.report(forwarded)
	}
	if field, ok := errors.AsType[*event.FieldError](err); ok && field.Field == "metadata" {
		return read, fmt.Errorf("%w; list fewer fields in plain_form.forward", err)
	}
	if err != nil {
		return read, fmt.Errorf("%w%s", err, mapIt)
	}
	read.reports = append(read.reports, report)
	return read, nil
}

func unknownTag(tag string) error {
	return fmt.Errorf("the tag %.128q names no event that is known%s", tag, mapIt)
}

func (u *unmapped) takeFields(fields []string) (firstErr error) {
	for _, field := range fields {
		m := u.members.get(field)
		if !hasValue(m.value) || m.value.Raw == "[]" {
			continue
		}
		var err error
		if field == "items" {
			m.value, err = u.items(m)
		}
		if err == nil {
			err = u.draft.set(field, m.value)
		}
		// Without a payBy the order is not closed, which a person can still do.
		if errors.Is(err, errLeftOut) || err != nil && field == "payBy" {
			u.left = append(u.left, m.name)
			continue
		}
		u.has[field], firstErr = true, cmp.Or(firstErr, err)
	}
	u.takeTime()
	return firstErr
}

// takePaidAmount reads a payment's amount under that name, so that the order's does not stand in for it.
func (u *unmapped) takePaidAmount() error {
	amount := u.members["amount"].value
	if u.draft.action != order.Pay || u.has["payAmount"] || !hasValue(amount) || amount.Float() == 0 { // a class's unused field may be 0
		return nil
	}
	return u.draft.set("payAmount", amount)
}

// takeTime takes the first time that is an exact instant. Without one, the broker's time serves.
func (u *unmapped) takeTime() {
	for _, name := range builtInNames["occurredAt"] {
		m := u.members[name]
		if !hasValue(m.value) {
			continue
		}
		if u.draft.set("occurredAt", m.value) == nil {
			return
		}
		u.left = append(u.left, m.name)
	}
}

// items returns the lines with their SKUs and quantities alone.
func (u *unmapped) items(list member) (gjson.Result, error) {
	if !list.value.IsArray() {
		return list.value, nil // the command's checks will say so
	}
	var lines array
	for _, entry := range list.value.ForEach {
		all, err := membersOf(entry)
		if err != nil {
			return gjson.Result{}, err
		}
		var line object
		for _, field := range itemFields {
			m := all.get(field)
			if !hasValue(m.value) {
				return gjson.Result{}, fmt.Errorf("a line of %s has no %s", list.name, field)
			}
			line.set(field, m.value.Raw)
			if !slices.ContainsFunc(u.takenOfItems, func(path []string) bool { return path[1] == m.name }) {
				u.takenOfItems = append(u.takenOfItems, []string{list.name, m.name})
			}
		}
		lines.add(line.text())
	}
	return gjson.Parse(cmp.Or(lines.text(), "[]")), nil
}

// taken returns the members that do not count as unread.
func (u *unmapped) taken(body gjson.Result) [][]string {
	taken := u.takenOfItems
	for name := range body.ForEach {
		partly := len(u.takenOfItems) > 0 && u.takenOfItems[0][0] == name.Str
		if topLevelNames[foldName(name.Str)] && !partly && !slices.Contains(u.left, name.Str) {
			taken = append(taken, []string{name.Str})
		}
	}
	return taken
}

func (u *unmapped) report(forwarded string) (*order.Report, error) {
	orderID := u.members.get("orderId").value
	if !hasValue(orderID) {
		keys := u.message.keysBut(u.members.text("eventId"))
		if len(keys) != 1 {
			return nil, fmt.Errorf("there is no order id: the body has no orderId, and the message has %d keys, not one", len(keys))
		}
		orderID = textValue(keys[0])
	}
	standIn, anonymous := u.standInForID(scalarText(orderID))
	if price := u.members.get("payAmount").value; u.draft.action == order.Refund && !u.has["amount"] && hasValue(price) {
		var err error
		u.draft.amounts.Price, err = u.draft.mapper.amount("payAmount", price)
		if err != nil {
			return nil, err
		}
	}
	report, err := u.draft.report(orderID, forwarded)
	if err != nil {
		return nil, err
	}
	report.Unmapped, report.StandIn, report.Anonymous = true, standIn, anonymous
	if paymentID := u.members.text("paymentId"); u.draft.action == order.Refund && event.CheckID("paymentId", paymentID) == nil {
		report.PaymentID = paymentID
	}
	if u.draft.action != order.Create {
		report.Currency = strings.ToUpper(u.members.text("currency"))
	}
	return report, nil
}

// standInForID names a package or refund that has no id of its own. It also reports
// whether there was nothing but the content to go by.
func (u *unmapped) standInForID(orderID string) (standIn string, anonymous bool) {
	field, partial := u.idField()
	if field == "" || u.has[field] {
		return "", false
	}
	standIn, eventID := order.WholeRef, u.members.text("eventId")
	if partial {
		standIn = u.message.standIn(orderID, eventID)
	}
	u.draft.fields.set(field, textValue(standIn).Raw)
	return standIn, partial && eventID == ""
}

// idField returns the field that tells this step from others of its kind, if
// it has one, and whether the step is for a part of what is left.
func (u *unmapped) idField() (field string, partial bool) {
	switch u.draft.action {
	case order.Ship:
		return "packageId", u.has["items"]
	case order.Refund:
		return "refundId", u.has["amount"]
	default:
		return "", false
	}
}
