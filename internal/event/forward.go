package event

import (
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
	var wire struct {
		Rest jsontext.Value            `json:",embed"`
		Data map[string]jsontext.Value `json:"data"`
	}
	err := json.Unmarshal(body, &wire)
	if err != nil {
		return nil, err
	}
	delete(wire.Data, "phone")
	wire.Data["order"], err = json.Marshal(&call.Order, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	for name, text := range call.Fields {
		wire.Data[name], err = json.Marshal(text)
		if err != nil {
			return nil, err
		}
	}
	body, err = json.Marshal(&wire, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return call.Omit.apply(body)
}
