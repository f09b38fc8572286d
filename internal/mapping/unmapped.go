package mapping

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// builtIn says how the messages of one event type are read without a mapping.
type builtIn struct {
	action order.Action
	fields []string
}

var builtIns = map[event.Type]builtIn{
	event.OrderCreated:   {order.Create, []string{"userId", "payAmount", "currency", "payOnDelivery", "items", "phone", "payBy"}},
	event.OrderPaid:      {order.Pay, []string{"payAmount", "paymentId"}},
	event.OrderShipped:   {order.Ship, []string{"items", "packageId"}},
	event.OrderReceived:  {order.Receive, []string{"reason"}},
	event.OrderCancelled: {order.Cancel, []string{"reason", "restock"}},
	event.OrderClosed:    {order.Close, []string{"reason"}},
	event.OrderRefunded:  {order.Refund, []string{"amount", "refundId", "items", "restock", "reason"}},
}

// builtInNames holds the folded names of each field, the preferred one first. Senders
// repeat fields on events that do not take them, so none of these names counts as unread.
var builtInNames = map[string][]string{
	"eventId": {"eventid"}, "eventType": {"eventtype"}, "orderId": {"orderid"}, "userId": {"userid"},
	"payAmount": {"payamount"}, "amount": {"refundamount", "amount"}, "currency": {"currency"}, "payOnDelivery": {"payondelivery"},
	"items": {"items"}, "restock": {"restock"}, "phone": {"phone", "mobile"}, "reason": {"reason"},
	"paymentId": {"paymentid"}, "packageId": {"packageid"}, "refundId": {"refundid"},
	"payBy": {"payby"}, "occurredAt": {"time", "eventtime", "occurredat", "timestamp"},
	"sku": {"sku", "skuid"}, "quantity": {"quantity"},
}

var itemFields = []string{"sku", "quantity"}

const mapIt = "; add an entry for this message to plain_form.messages"

// member is one of an object's members, with its name as it is written.
type member struct {
	name  string
	value gjson.Result
}

// members holds an object's members by their folded names.
type members map[string]member

// membersOf fails where two spellings of a name that is read have different values.
func membersOf(object gjson.Result) (members, error) {
	all := members{}
	for name, value := range object.ForEach {
		folded := foldName(name.Str)
		other := all[folded]
		_, isRead := topLevelNames[folded]
		if isRead && hasValue(other.value) && hasValue(value) && other.value.Raw != value.Raw {
			return nil, fmt.Errorf("%.64s and %.64s differ", other.name, name.Str)
		}
		if !hasValue(other.value) {
			all[folded] = member{name.Str, value}
		}
	}
	return all, nil
}

// topLevelNames holds the built-in names that are read outside the items.
var topLevelNames = func() map[string]bool {
	all := map[string]bool{}
	for field, names := range builtInNames {
		for _, name := range names {
			all[name] = !slices.Contains(itemFields, field)
		}
	}
	return all
}()

// get returns the first member for a field that has a value, or else the first that is there.
func (all members) get(field string) (found member) {
	for _, name := range builtInNames[field] {
		m := all[name]
		if hasValue(m.value) {
			return m
		}
		if found.name == "" {
			found = m
		}
	}
	return found
}

func (all members) text(field string) string { return scalarText(all.get(field).value) }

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

func (m *Mapper) readUnmapped(message *message) (reading, error) {
	return m.readByNames(message, checkGaps)
}

// ReadAsFormat1 reads a message as the release with stored format 1 did: by its
// fields' names, and with defaults for whatever it lacks.
func (m *Mapper) ReadAsFormat1(raw event.Message) (*order.Report, error) {
	read, err := m.readByNames(m.open(&raw), func(*unmapped, string) error { return nil })
	if err != nil || len(read.reports) == 0 {
		return nil, cmp.Or(err, errors.New("the message is ignored"))
	}
	return read.reports[0], nil
}

func (m *Mapper) readByNames(message *message, check func(u *unmapped, unread string) error) (read reading, err error) {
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
	read.orderID, read.eventID = all.text("orderId"), all.text("eventId")
	name := cmp.Or(message.Tag, all.text("eventType"))
	kind, known := builtIns[event.TypeOfTag(name)]
	if !known {
		read.unread = message.text
		return read, unknownTag(name)
	}
	u := &unmapped{draft: draft{mapper: m, action: kind.action}, message: message, members: all, has: map[string]bool{}}
	fieldErr := u.takeFields(kind.fields)
	_, left, _ := partition(body, u.taken(body)) // only a path into a string can fail
	forwarded, unread, _ := partition(gjson.Parse(left), m.forward)
	read.unread = unread
	err = cmp.Or(fieldErr, check(u, left))
	var report *order.Report
	if err == nil {
		report, err = u.report(forwarded)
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
	anonymous := u.standInForID(scalarText(orderID))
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
	report.Unmapped, report.Anonymous = true, anonymous
	if u.draft.action != order.Create {
		report.Currency = strings.ToUpper(u.members.text("currency"))
	}
	return report, nil
}

// standInForID names a package or refund that has no id of its own. It reports
// whether there was nothing but the content to go by.
func (u *unmapped) standInForID(orderID string) (anonymous bool) {
	field, partial := u.idField()
	if field == "" || u.has[field] {
		return false
	}
	ref, eventID := order.WholeRef, u.members.text("eventId")
	anonymous = partial && eventID == ""
	if partial {
		// Stored format 1 named an anonymous part in just this way.
		sum := sha256.Sum256([]byte(orderID + "\x00" + cmp.Or(eventID, string(u.message.Body)) + "\x00"))
		ref = fmt.Sprintf("%s%x", order.StandInPrefix, sum[:10])
	}
	u.draft.fields.set(field, textValue(ref).Raw)
	return anonymous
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
