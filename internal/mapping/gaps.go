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
	moneyName = regexp.MustCompile(`amount|amt|fee|money|price|total`)
	// numberText also fits what people write, such as ¥1,000.00.
	numberText = regexp.MustCompile(`^\s*[-+¥￥$€£]?\d[\d,]*(\.\d*)?([eE][+-]?\d+)?\s*元?$`)
)

// checkGaps refuses a message in which a default would fill a gap that an unread field could fill.
func checkGaps(u *unmapped, unread string) error {
	action := u.draft.action
	var errs []error
	if !hasValue(u.members.get("orderId").value) {
		errs = append(errs, gap("orderId", unread, isNamedAs("orderId")))
	}
	if action == order.Refund && !u.has["amount"] {
		for _, m := range []member{u.members.get("amount"), u.members.get("payAmount")} {
			if m.name != "" && !hasValue(m.value) {
				errs = append(errs, fmt.Errorf("%s has no value, which is not taken to mean all that is left", m.name))
			}
		}
		errs = append(errs, gap("amount", unread, couldBeAmount))
	}
	if !u.has["items"] && (action == order.Create || action == order.Ship || action == order.Refund) {
		errs = append(errs, gap("items", unread, func(name string, value gjson.Result) bool {
			// An empty list agrees with "no items", but not with "all that is left".
			isSKU := hasValue(value) && slices.Contains(builtInNames["sku"], foldName(name))
			return isSKU || isList(name, value) || value.IsArray() && action == order.Ship
		}))
	}
	if field, _ := u.idField(); field != "" && !u.has[field] {
		errs = append(errs, gap(field, unread, isNamedAs(field)))
	}
	return joinCauses(errs)
}

// test says whether a member could fill a gap.
type test func(name string, value gjson.Result) bool

// gap returns an error if one of the unread members could be meant as a missing field.
func gap(field, unread string, couldFill test) error {
	if path := find(gjson.Parse(unread), "", couldFill); path != "" {
		return fmt.Errorf("%s is missing, and the unread field %.128s may be meant as it", field, path)
	}
	return nil
}

func isNamedAs(field string) test {
	return func(name string, value gjson.Result) bool {
		return hasValue(value) && slices.Contains(idNames[field], foldName(name))
	}
}

func isList(_ string, value gjson.Result) bool { return value.IsArray() && value.Get("0").Exists() }

func isNumber(value gjson.Result) bool {
	return value.Type == gjson.Number || value.Type == gjson.String && numberText.MatchString(value.Str)
}

func isMoney(name string, value gjson.Result) bool {
	return isNumber(value) && moneyName.MatchString(foldName(name))
}

func couldBeAmount(name string, value gjson.Result) bool {
	return isNumber(value) || !hasValue(value) && moneyName.MatchString(foldName(name))
}

// find returns the path of the first value that fits, at any depth and also inside strings, or "".
// Among an object's members it prefers one that is named like money.
func find(value gjson.Result, path string, fits test) (found string) {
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
