package mapping

import (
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

// foldName makes orderId, order_id and ORDER-ID the same.
func foldName(name string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, name))
}
