package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the programs' image has no zone files

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// Settings are those under plain_form.
type Settings struct {
	Enabled    bool
	AmountUnit string `mapstructure:"amount_unit"`
	Currency   string
	Charset    string
	TimeZone   string `mapstructure:"time_zone"`
	// Forward is nil if the user has not said what to forward.
	Forward  []string
	Messages []Entry `mapstructure:"-"`
}

// Entry says what the messages that fit it mean.
type Entry struct {
	Topic, Tag string
	When       *Condition
	// Action is that of a command, or "ignore".
	Action    string
	IfAllowed bool `mapstructure:"if_allowed"`
	// Fields holds the path of each of the command's fields. Their names may have any case.
	Fields map[string]string
}

// Condition holds if a path gives a value.
type Condition struct {
	Path string
	Is   Literal
}

// Literal is a text, a number or a flag, as text.
type Literal string

// Topics returns the topics that the entries name.
func (s *Settings) Topics() (topics []string) {
	for _, e := range s.Messages {
		if e.Topic != "" {
			topics = append(topics, e.Topic)
		}
	}
	return topics
}

// EntryName names the i-th entry for people, who count from 1.
func EntryName(i int) string { return fmt.Sprintf("plain_form.messages, entry %d", i+1) }

const ignore = "ignore"

var forwardPattern = regexp.MustCompile(`^(\*|[^.*\[\]#@|]+)(\.(\*|[^.*\[\]#@|]+))*$`)

// New returns the mapper of some settings, or all their mistakes. Messages with one
// of the ignored tags are passed over, unless an entry or a built-in name fits them.
func New(s Settings, ignoredTags []string) (*Mapper, error) {
	m := &Mapper{major: s.AmountUnit == "major", currency: s.Currency, ignoredTags: ignoredTags}
	var errs []error
	expect := func(ok bool, problem string) {
		if !ok {
			errs = append(errs, errors.New("plain_form."+problem))
		}
	}
	expect(m.major || s.AmountUnit == "minor", "amount_unit must say what the senders' amounts are: minor (19900) or major (199.00)")
	expect(event.IsCurrency(s.Currency) && event.CheckCurrency(s.Currency) == nil, "currency must be a code of ISO 4217 in capitals, such as CNY")
	charset := strings.ToLower(s.Charset)
	m.gbk = charset == "gbk"
	expect(m.gbk || charset == "utf-8" || charset == "utf8", "charset must be utf-8 or gbk")
	if s.TimeZone != "" {
		zone, err := time.LoadLocation(s.TimeZone)
		m.zone = zone
		expect(err == nil && zone != time.Local, "time_zone must be the name of a zone, such as Asia/Shanghai")
	}
	for _, path := range s.Forward {
		expect(forwardPattern.MatchString(path), `forward must list fields, such as shopId or address.city, or "*" for all`)
		m.forward = append(m.forward, strings.Split(path, "."))
	}
	for i, e := range s.Messages {
		r, err := compile(e)
		if shadow := slices.IndexFunc(s.Messages[:i], e.hiddenBy); err == nil && shadow >= 0 {
			err = fmt.Errorf("can never apply, since entry %d fits all its messages", shadow+1)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s (%s): %w", EntryName(i), e.describe(), err))
		}
		r.name = EntryName(i)
		m.rules = append(m.rules, r)
	}
	return m, errors.Join(errs...)
}

func (e Entry) describe() string {
	if e.Tag != "" {
		return "tag " + e.Tag
	}
	return "action " + e.Action
}

func (e Entry) hiddenBy(earlier Entry) bool {
	sameWhen := earlier.When == nil || e.When != nil && *e.When == *earlier.When
	return (earlier.Topic == "" || earlier.Topic == e.Topic) && (earlier.Tag == "" || earlier.Tag == e.Tag) && sameWhen
}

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
}

type mappedField struct {
	name, path string
	// needed is set if the path must find a value.
	needed bool
	reads  [][]string
}

// withDefaults lists the optional fields whose absence would decide about money or goods.
var withDefaults = map[order.Action][]string{
	order.Create: {"currency", "items", "payOnDelivery"},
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
		r.fields = append(r.fields, mappedField{name, path, needed || slices.Contains(withDefaults[r.action], name), membersRead(path)})
	}
	r.envelope = envelopeOf(paths["orderId"])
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

// foldName makes orderId, order_id and ORDER-ID the same.
func foldName(name string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, name))
}
