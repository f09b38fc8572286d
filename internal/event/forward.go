package event

import (
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Call is what a webhook's body has beyond the event.
type Call struct {
	Order Snapshot
	// Fields are a service's own additions to the data.
	Fields map[string]string
	Omit   Omission
}

// ForWebhook returns an event's body as an outside system gets it: without the
// phone number, and with what the call adds or omits. Fields that this build
// does not know are kept, and the same input gives the same bytes.
func ForWebhook(body []byte, call Call) ([]byte, error) {
	body, err := editData(body, func(data map[string]jsontext.Value) (err error) {
		delete(data, "phone")
		if data["order"], err = json.Marshal(&call.Order, json.Deterministic(true)); err != nil {
			return err
		}
		for name, text := range call.Fields {
			if data[name], err = json.Marshal(text); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return call.Omit.apply(body)
}

var (
	phoneName  = regexp.MustCompile(`(?i)phone|mobile`)
	holdsPhone = regexp.MustCompile(`(?i)(phone|mobile)\w*"\s*:`)
)

// AsCloudEvent returns the body that a completed plain-form event would have had
// in our own form. Fields that this build does not know are kept in its data,
// unless they look like holding a phone number.
func (r Received) AsCloudEvent(env string) ([]byte, error) {
	m, err := Encode(r.Event, env)
	if err != nil {
		return nil, err
	}
	return editData(m.Body, func(data map[string]jsontext.Value) error {
		for name, value := range r.Plain.unknown {
			if data[name] == nil && !phoneName.MatchString(name) && !holdsPhone.Match(value) {
				data[name] = value
			}
		}
		return nil
	})
}

func editData(body []byte, edit func(data map[string]jsontext.Value) error) ([]byte, error) {
	var wire struct {
		Rest jsontext.Value            `json:",embed"`
		Data map[string]jsontext.Value `json:"data"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	if err := edit(wire.Data); err != nil {
		return nil, err
	}
	return json.Marshal(&wire, json.Deterministic(true))
}
