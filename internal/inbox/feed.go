package inbox

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

// A feed's members sort as text. Each is these parts, with a NUL in between,
// which no id can hold:
//
//	user id, time, order id, place within the order, feedEntry
const (
	feedSeparator = "\x00"
	feedParts     = 5
)

type feedEntry struct {
	_       struct{} `cbor:",toarray"`
	EventID event.ID
	Type    event.Type
	Text    string
}

func feedPrefix(userID string, at event.Time, orderID string) string {
	return userID + feedSeparator + sortable(int64(at), 12) + feedSeparator + orderID + feedSeparator
}

// sortable writes a number in so many hexadecimal digits.
func sortable(n int64, digits int) string { return strconv.FormatInt(1<<(4*digits)|n, 16)[1:] }

func (e edit) post(from event.Event, messages []service.Message) {
	for i, m := range messages {
		entry := store.Encode(&feedEntry{EventID: from.ID, Type: from.Type, Text: m.Text})
		member := feedPrefix(m.UserID, from.Time, e.orderID) + sortable(int64(len(e.Receipts)), 3) + sortable(int64(i), 2) + feedSeparator + string(entry)
		e.tx.Index(e.keys.Feed(), member, 0)
	}
}

// Message is an in-app message.
type Message struct {
	OrderID string     `json:"orderId"`
	EventID event.ID   `json:"eventId"`
	Type    event.Type `json:"type"`
	Time    event.Time `json:"time"`
	Text    string     `json:"text"`
}

// Page is some of a user's messages, newest first.
type Page struct {
	Messages []Message `json:"messages"`
	// Next is the cursor of the following page, if there is one.
	Next string `json:"next,omitempty"`
}

// Messages reads up to limit of a user's messages, from a Page's cursor or,
// without one, from the newest.
func (s *Store) Messages(ctx context.Context, userID, cursor string, limit int) (Page, error) {
	before, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return Page{}, &event.FieldError{Field: "cursor", Problem: "must be the value of next in an earlier reply"}
	}
	if cursor == "" {
		before = []byte{0xff}
	}
	prefix := userID + feedSeparator
	replies, err := eachShard(ctx, s, func(pipe redis.Pipeliner, keys store.InboxKeys) *redis.StringSliceCmd {
		return pipe.ZRevRangeByLex(ctx, keys.Feed(),
			&redis.ZRangeBy{Min: "[" + prefix, Max: "(" + prefix + string(before), Count: int64(limit) + 1})
	})
	if err != nil {
		return Page{}, err
	}
	var members []string
	for _, reply := range replies {
		members = append(members, reply.Val()...)
	}
	slices.Sort(members)
	slices.Reverse(members)

	var page Page
	for i, member := range members[:min(limit, len(members))] {
		message, place, err := parseMember(member)
		if err != nil {
			return Page{}, err
		}
		page.Messages = append(page.Messages, message)
		if i == limit-1 && len(members) > limit {
			page.Next = base64.RawURLEncoding.EncodeToString([]byte(place))
		}
	}
	return page, nil
}

// parseMember also returns the member's place in its user's feed.
func parseMember(member string) (message Message, place string, err error) {
	parts := strings.SplitN(member, feedSeparator, feedParts)
	if len(parts) < feedParts {
		return message, "", fmt.Errorf("a message of user %q is damaged", parts[0])
	}
	var entry feedEntry
	if err := store.Decode([]byte(parts[4]), &entry); err != nil {
		return message, "", err
	}
	ms, err := strconv.ParseInt(parts[1], 16, 64)
	message = Message{OrderID: parts[2], EventID: entry.EventID, Type: entry.Type, Time: event.Time(ms), Text: entry.Text}
	return message, strings.Join(parts[1:4], feedSeparator), err
}
