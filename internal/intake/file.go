package intake

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

const filePage = 512

// savedMessage is a message in a file. Its body is text, or else the JSON itself.
type savedMessage struct {
	Topic string         `json:"topic"`
	Tag   string         `json:"tag"`
	Tags  string         `json:"tags"`
	Key   event.Text     `json:"key"`
	Keys  event.Text     `json:"keys"`
	Body  jsontext.Value `json:"body"`
}

// ReadFile lists the messages in JSON Lines or an array, in pages. They count as stored in the file's order.
func ReadFile(input io.Reader) iter.Seq2[[]event.Message, error] {
	return func(yield func([]event.Message, error) bool) {
		var page []event.Message
		count := 0
		for entry, err := range order.Entries(input) {
			var m event.Message
			if err == nil {
				m, err = readSaved(entry.Text)
			}
			if err != nil {
				yield(nil, fmt.Errorf("line %d: %w", entry.Line, err))
				return
			}
			count++
			m.ID, m.Stored = "message-"+strconv.Itoa(count), event.Time(count)
			page = append(page, m)
			if len(page) < filePage {
				continue
			}
			if !yield(page, nil) {
				return
			}
			page = nil
		}
		yield(page, nil)
	}
}

func readSaved(text []byte) (event.Message, error) {
	var saved savedMessage
	if err := json.Unmarshal(text, &saved, json.MatchCaseInsensitiveNames(true)); err != nil {
		return event.Message{}, event.Explain(err)
	}
	if saved.Body == nil {
		return event.Message{}, errors.New(`there is no body; write each message as {"tag":...,"keys":...,"body":...}`)
	}
	m := event.Message{Topic: saved.Topic, Tag: cmp.Or(saved.Tag, saved.Tags), Key: string(cmp.Or(saved.Keys, saved.Key)), Body: saved.Body}
	if saved.Body.Kind() == '"' {
		m.Body = []byte(gjson.ParseBytes(saved.Body).Str)
	}
	return m, nil
}
