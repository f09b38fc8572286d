package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"orderflow/internal/inbox"
	"orderflow/internal/ops"
)

type timeline struct {
	*ops.Trace

	// Sentence is the verdict without its command.
	Sentence, Tone string
	Lanes          []lane
	Cases          []caseView
}

func (timeline) template() string { return "order" }

// lane is one service's way through the order's events.
type lane struct {
	Service string
	Steps   []step
}

type step struct {
	ops.Step

	Event, Tone string
}

type unknownOrder struct{ ID string }

func (unknownOrder) template() string { return "unknown-order" }

func orderPage(r *http.Request, d *ops.Deployment) (reply, error) {
	id := strings.TrimSpace(r.FormValue("id"))
	if id == "" {
		return reply{location: "/"}, nil
	}
	trace, err := d.Trace(r.Context(), id)
	if errors.Is(err, ops.ErrUnknownOrder) {
		return reply{Title: "Not found", view: unknownOrder{id}, status: http.StatusNotFound}, nil
	}
	if err != nil {
		return reply{}, err
	}
	t := timeline{Trace: trace, Sentence: strings.TrimSuffix(trace.Verdict, trace.Command), Tone: "warn"}
	if trace.Done {
		t.Tone = "good"
	} else if len(trace.Held) > 0 {
		t.Tone = "bad"
	}
	for i, service := range d.Services() {
		l := lane{Service: service}
		for _, e := range trace.Events {
			l.Steps = append(l.Steps, step{e.Steps[i], string(e.Type), toneOf(e.Steps[i])})
		}
		t.Lanes = append(t.Lanes, l)
	}
	t.Cases = viewCases(r.Context(), d, trace.Held, "/order?id="+url.QueryEscape(id))
	return reply{Title: trace.OrderID, Live: true, view: t}, nil
}

func toneOf(s ops.Step) string {
	switch {
	case s.Outcome == inbox.Skipped.String():
		return "skipped"
	case s.Over:
		return "good"
	case s.Outcome == string(inbox.Parked):
		return "bad"
	case s.Cause != "":
		return "warn"
	default:
		return "idle"
	}
}
