package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the programs' image has no zone files

	"orderflow/internal/event"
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
