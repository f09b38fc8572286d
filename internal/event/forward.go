package event

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ForWebhook returns an event's body as an outside system gets it: without the
// phone number, and with the extra fields in its data. Fields that this build
// does not know are kept, and the same input gives the same bytes.
func ForWebhook(body []byte, extra map[string]string) ([]byte, error) {
	var wire struct {
		Rest jsontext.Value            `json:",embed"`
		Data map[string]jsontext.Value `json:"data"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	delete(wire.Data, "phone")
	for name, text := range extra {
		var err error
		if wire.Data[name], err = json.Marshal(text); err != nil {
			return nil, err
		}
	}
	return json.Marshal(&wire, json.Deterministic(true))
}
