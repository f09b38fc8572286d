package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	_ "time/tzdata" // the programs' image has no zone files

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// rule is an entry that has been checked.
type rule struct {
	Entry

	name   string
	action order.Action // empty to ignore
	fields []mappedField
	// alsoReads holds the members that are read, though not for a field.
	alsoReads [][]string
	// envelope leads to the object that holds the order id, if that is not the body itself.
	envelope []string
	// partID is the path of a package's or a refund's id.
	partID string
}

type mappedField struct {
	name, path string
	// needed is set if the path must find a value.
	needed bool
	reads  [][]string
	// list is the member that the path goes through entry by entry, if there is one.
	list [][]string
}

// withDefaults lists the optional fields whose absence would decide about money or goods.
var withDefaults = map[order.Action][]string{
	order.Create: {"currency", "payOnDelivery"},
	order.Ship:   {"items"},
	order.Cancel: {"restock"},
	order.Refund: {"amount", "paymentId", "restock", "returned"},
}

func compile(e Entry) (rule, error) {
	r := rule{Entry: e, action: order.Action(strings.ToLower(e.Action)), alsoReads: [][]string{{"eventId"}}}
	if e.When != nil {
		if err := checkPath(e.When.Path); err != nil {
			return r, fmt.Errorf("when.path %w", err)
		}
		if e.When.Is == "" {
			return r, errors.New("when.is must give the value that the path has")
		}
		r.alsoReads = append(r.alsoReads, membersRead(e.When.Path)...)
	}
	switch {
	case strings.Contains(e.Tag, "||") || e.Tag == "*":
		return r, errors.New("tag must be one tag; leave it out to fit all")
	case r.action == ignore && len(e.Fields) > 0:
		return r, errors.New("ignore takes no fields")
	case r.action == ignore:
		r.action = ""
		return r, nil
	case !slices.Contains(order.Actions, r.action):
		return r, fmt.Errorf("action must be ignore or one of %v", order.Actions)
	default:
		err := r.compileFields()
		return r, err
	}
}

func (r *rule) compileFields() error {
	required, optional := order.Fields(r.action)
	taken := slices.Concat(required, optional)
	paths := map[string]string{}
	if r.action == order.OwnEvent {
		paths["type"] = tagPath
	}
	for _, written := range slices.Sorted(maps.Keys(r.Fields)) {
		i := slices.IndexFunc(taken, func(name string) bool { return foldName(name) == foldName(written) })
		if i < 0 {
			return fmt.Errorf("%s is not a field of %s, which takes %v", written, r.action, taken)
		}
		paths[taken[i]] = strings.TrimSpace(r.Fields[written])
	}
	for _, name := range taken {
		path, mapped := paths[name]
		needed := slices.Contains(required, name)
		if !mapped && needed {
			return fmt.Errorf("fields lacks %s, which %s needs: give a path, $key or $id", name, r.action)
		}
		if !mapped {
			continue
		}
		if err := checkPath(path); err != nil {
			return fmt.Errorf("fields.%s %w", name, err)
		}
		r.fields = append(r.fields, mappedField{
			name: name, path: path, needed: needed || slices.Contains(withDefaults[r.action], name),
			reads: membersRead(path), list: listOf(path),
		})
	}
	r.envelope, r.partID = envelopeOf(paths["orderId"]), paths["packageId"]+paths["refundId"]
	return r.checkCombination(paths)
}

// checkCombination finds the mappings under which every message would be rejected.
func (r *rule) checkCombination(paths map[string]string) error {
	switch {
	case r.action == order.Refund && paths["items"] != "" && paths["amount"] == "":
		return errors.New("fields lacks amount, which a refund of items needs")
	case r.action == order.Amend && paths["payAmount"]+paths["items"]+paths["payBy"] == "":
		return errors.New("fields lacks what is amended: payAmount, items or payBy")
	case r.action == order.OwnEvent && paths["type"] == tagPath && r.Tag != "":
		return event.CheckOwnType(event.Type(r.Tag))
	default:
		return nil
	}
}
