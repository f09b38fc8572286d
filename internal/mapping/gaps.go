package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orderflow/internal/order"
)

// The folded names that senders give to each id. docs/mapping.md lists them.
var (
	orderIDNames = []string{"orderid", "orderno", "ordersn", "ordernumber", "ordercode", "outtradeno"}
	idNames      = map[string][]string{
		"orderId":  orderIDNames,
		"refundId": {"refundid", "refundno", "refundsn", "refundnumber", "refundcode", "outrefundno", "aftersaleid", "aftersaleno"},
		"packageId": {
			"packageid", "packageno", "deliveryid", "deliveryno", "deliverysn", "shipmentid", "shipmentno",
			"trackingno", "trackingnumber", "waybillno", "logisticsno", "expressno",
		},
	}
	moneyName = regexp.MustCompile(`amount|amt|fee|money|price`)
	// numberText also fits what people write, such as ¥1,000.00.
	numberText = regexp.MustCompile(`^\s*[-+¥￥$€£]?\d[\d,]*(\.\d*)?([eE][+-]?\d+)?\s*元?$`)
)

// checkGaps refuses a message in which a default would fill a gap that an unread field could fill.
func checkGaps(u *unmapped, unread string) error {
	action, rest := u.draft.action, gjson.Parse(unread)
	gap := func(field string, couldFill func(name string, value gjson.Result) bool) error {
		if path := find(rest, "", couldFill); path != "" {
			return fmt.Errorf("%s is missing, and the unread field %.128s may be meant as it", field, path)
		}
		return nil
	}
	named := func(field string) func(string, gjson.Result) bool {
		return func(name string, value gjson.Result) bool {
			return hasValue(value) && slices.Contains(idNames[field], foldName(name))
		}
	}
	var errs []error
	if !hasValue(u.members.get("orderId").value) {
		errs = append(errs, gap("orderId", named("orderId")))
	}
	if amount := u.members.get("amount"); action == order.Refund && !u.has["amount"] {
		if amount.name != "" {
			errs = append(errs, fmt.Errorf("%s has no value, which is not taken to mean all that is left", amount.name))
		}
		errs = append(errs, gap("amount", couldBeAmount))
	}
	if !u.has["items"] && (action == order.Create || action == order.Ship || action == order.Refund) {
		errs = append(errs, gap("items", func(name string, value gjson.Result) bool {
			// An empty list agrees with "no items", but not with "all that is left".
			list := value.IsArray() && (action == order.Ship || value.Get("0").Exists())
			return list || hasValue(value) && slices.Contains(builtInNames["sku"], foldName(name))
		}))
	}
	if field, _ := u.idField(); field != "" && !u.has[field] {
		errs = append(errs, gap(field, named(field)))
	}
	return joinCauses(errs)
}

func couldBeAmount(name string, value gjson.Result) bool {
	if !hasValue(value) {
		return moneyName.MatchString(foldName(name))
	}
	return value.Type == gjson.Number || value.Type == gjson.String && numberText.MatchString(value.Str)
}

// find returns the path of the first value that fits, at any depth and also inside strings, or "".
// Among an object's members it prefers one that is named like money.
func find(value gjson.Result, path string, fits func(name string, value gjson.Result) bool) (found string) {
	if value.Type == gjson.String && strings.IndexAny(strings.TrimSpace(value.Str), "{[") == 0 && checkJSON([]byte(value.Str)) == nil {
		value = gjson.Parse(value.Str)
	}
	if path != "" && fits(path[strings.LastIndexByte(path, '.')+1:], value) {
		return path
	}
	if !value.IsObject() && !value.IsArray() {
		return ""
	}
	for name, inner := range value.ForEach {
		within := path
		if value.IsObject() {
			within = strings.TrimPrefix(fmt.Sprintf("%.128s.%.128s", path, name.Str), ".")
		}
		hit := find(inner, within, fits)
		if hit != "" && (found == "" || moneyName.MatchString(foldName(hit)) && !moneyName.MatchString(foldName(found))) {
			found = hit
		}
	}
	return found
}

// joinCauses puts errors on one line, as tables and alerts need.
func joinCauses(errs []error) (joined error) {
	for _, err := range errs {
		if joined == nil {
			joined = err
		} else if err != nil {
			joined = fmt.Errorf("%w; %w", joined, err)
		}
	}
	return joined
}
