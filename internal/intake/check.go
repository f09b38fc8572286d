package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/mapping"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
)

// These bound a report, whatever the messages hold.
const (
	maxTags       = 200
	maxCauses     = 20
	maxUnread     = 100
	unreadLevels  = 3
	otherTags     = "(other tags)"
	otherCauses   = "(other causes)"
	maxShownBytes = 256
)

// Check works out what messages would give, and writes nothing.
type Check struct {
	mapper *mapping.Mapper
	run    *DryRun
	tags   map[string]*TagReport
}

// TagReport is what the messages with one tag would give. A message that lists
// several orders counts once in Messages, and once for each order in the fates.
type TagReport struct {
	Tag        string `json:"tag"`
	Messages   int    `json:"messages"`
	Accepted   int    `json:"accepted"`
	Duplicates int    `json:"duplicates"`
	Ignored    int    `json:"ignored"`
	Waiting    int    `json:"waiting"`
	Rejected   int    `json:"rejected"`
	// Causes says why commands would wait or be rejected, the most frequent first.
	Causes []Cause `json:"causes"`
	// Example is one of the messages as a command.
	Example jsontext.Value `json:"example,omitempty"`
	// Unread lists the fields that are neither mapped nor forwarded.
	Unread []string `json:"unread"`
}

// Cause is one reason for a fate, and an order that it concerns.
type Cause struct {
	Fate    order.Fate `json:"fate"`
	Text    string     `json:"cause"`
	Count   int        `json:"count"`
	OrderID string     `json:"exampleOrder,omitempty"`
}

// NewCheck returns a check that starts from the stored orders or, if that is nil, from none.
func NewCheck(mapper *mapping.Mapper, stored *outbox.Orders) *Check {
	return &Check{mapper: mapper, run: NewDryRun(stored), tags: map[string]*TagReport{}}
}

// Add takes more messages. It passes over Orderflow's own.
func (c *Check) Add(ctx context.Context, messages []event.Message) error {
	var offers []order.Offer
	for _, m := range messages {
		if !m.Foreign() {
			continue
		}
		result, report := c.mapper.Map(m), c.reportOf(m.Tag)
		report.Messages++
		report.noteUnread(gjson.Parse(result.Unread), "", unreadLevels)
		if len(result.Offers) == 0 {
			report.Ignored++
		}
		offers = append(offers, result.Offers...)
	}
	for _, offer := range offers {
		c.reportOf(offer.Message.Tag).noteExample(offer.Report, "", false)
	}
	outcomes, err := c.run.Take(ctx, offers)
	for i := range outcomes {
		c.reportOf(outcomes[i].Offer.Message.Tag).count(&outcomes[i])
	}
	return err
}

// Finish returns the report of each tag, sorted.
func (c *Check) Finish() []TagReport {
	for offer := range c.run.Waiting() {
		report := c.reportOf(offer.Message.Tag)
		report.Waiting++
		report.noteCause(order.Waiting, &offer)
	}
	var reports []TagReport
	for _, tag := range slices.Sorted(maps.Keys(c.tags)) {
		report := c.tags[tag]
		slices.Sort(report.Unread)
		slices.SortFunc(report.Causes, func(a, b Cause) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Text, b.Text)) })
		reports = append(reports, *report)
	}
	return reports
}

func (c *Check) reportOf(tag string) *TagReport {
	if c.tags[tag] == nil && len(c.tags) >= maxTags {
		tag = otherTags
	}
	if c.tags[tag] == nil {
		c.tags[tag] = &TagReport{Tag: tag}
	}
	return c.tags[tag]
}

// count leaves the offers that wait to Finish.
func (r *TagReport) count(outcome *order.Outcome) {
	switch outcome.Fate {
	case order.Accepted:
		r.noteExample(outcome.Offer.Report, outcome.Event.Data.Currency, r.Accepted == 0)
		r.Accepted++
	case order.Duplicate:
		r.Duplicates++
	case order.Ignored:
		r.Ignored++
	case order.Rejected:
		r.Rejected++
		r.noteCause(order.Rejected, &outcome.Offer)
	default:
	}
}

// noteExample keeps the first command, and a better one in its place: one whose order's currency is known.
func (r *TagReport) noteExample(report *order.Report, currency string, better bool) {
	if report == nil || r.Example != nil && !better {
		return
	}
	command, err := report.CommandFor(&order.State{Currency: currency})
	if err == nil {
		r.Example, _ = command.JSON() // it was read from JSON
	}
}

func (r *TagReport) noteCause(fate order.Fate, offer *order.Offer) {
	text := offer.Cause
	find := func() int {
		return slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Fate == fate && c.Text == text })
	}
	if find() < 0 && len(r.Causes) >= maxCauses {
		text = otherCauses
	}
	if find() < 0 {
		r.Causes = append(r.Causes, Cause{Fate: fate, Text: text, OrderID: offer.OrderID})
	}
	r.Causes[find()].Count++
}

// noteUnread lists a value's fields as plain_form.forward would name them.
func (r *TagReport) noteUnread(value gjson.Result, path string, levels int) {
	switch {
	case value.IsArray() && slices.ContainsFunc(value.Array(), gjson.Result.IsObject):
		for _, entry := range value.ForEach {
			if entry.IsObject() {
				r.noteUnread(entry, path, levels)
			}
		}
	case value.IsObject() && levels > 0:
		for name, member := range value.ForEach {
			r.noteUnread(member, strings.TrimPrefix(path+"."+name.Str, "."), levels-1)
		}
	case path != "" && len(path) <= maxShownBytes && len(r.Unread) < maxUnread && !slices.Contains(r.Unread, path):
		r.Unread = append(r.Unread, path)
	}
}
