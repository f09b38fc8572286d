package mapping

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// standIn returns the id of a package or refund whose message gives none. Stored
// format 1 named one that had no event id in just this way.
func (m *message) standIn(orderID, eventID string) string {
	sum := sha256.Sum256([]byte(orderID + "\x00" + cmp.Or(eventID, string(m.Body)) + "\x00"))
	return fmt.Sprintf("%s%x", order.StandInPrefix, sum[:10])
}

// keysBut returns the message's keys, less the one that is its event id.
func (m *message) keysBut(eventID string) []string {
	return slices.DeleteFunc(strings.Fields(m.Key), func(key string) bool { return key == eventID })
}

var (
	// namedOrders finds an order id or a list of them, at any depth, also in JSON that is cut off or inside a string.
	namedOrders = regexp.MustCompile(`(?i)"(?:` + strings.ReplaceAll(strings.Join(orderIDNames, "|"), "order", "order[_-]?") +
		`)(?:s|_?list)?\\*"\s*:\s*(?:\[([^{}\[\]]*)|\\*"?([^"\\,{}\[\]]+))`)
	eventIDForm = regexp.MustCompile(`(?i)^(evt|event|msg)|^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$`)
)

// likelyOrders returns the orders under which a rejected message is kept: one that is
// empty if it names none. Where the body does not tell, there may be other candidates.
// All this may be a guess, since it only decides whose trace shows the message.
func (m *message) likelyOrders(known []string) (ids, others []string) {
	ids = validOrderIDs(known)
	if match := namedOrders.FindStringSubmatch(cmp.Or(m.text, string(m.Body))); len(ids) == 0 && match != nil {
		ids = validOrderIDs(strings.SplitN(match[1]+match[2], ",", maxOrders+1))
	}
	if len(ids) > 0 {
		return ids, nil
	}
	candidates := m.keysBut(scalarText(gjson.Get(m.text, "eventId")))
	if !strings.ContainsAny(m.text, "{[<=") {
		candidates = append(candidates, m.text) // a bare order number
	}
	candidates = validOrderIDs(candidates)
	if len(candidates) == 0 {
		return []string{""}, nil
	}
	best := max(0, slices.IndexFunc(candidates, func(id string) bool { return !eventIDForm.MatchString(id) }))
	return []string{candidates[best]}, slices.Concat(candidates[:best], candidates[best+1:])
}

func validOrderIDs(texts []string) (ids []string) {
	for _, text := range texts[:min(len(texts), maxOrders)] {
		id := strings.Trim(text, " \t\r\n\"\\")
		if id != "null" && event.CheckOrderID(id) == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
