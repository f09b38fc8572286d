package console

import (
	"net/http"
	"slices"

	"orderflow/internal/inbox"
	"orderflow/internal/ops"
)

type overview struct {
	ops.Status

	Cards        []serviceCard
	Parked, Dead int64
}

func (overview) template() string { return "overview" }

type serviceCard struct {
	*ops.ServiceStatus

	Parked int64
	// State is a word or two, and Tone its colour.
	State, Tone string
	Charts      []chart
}

func (c *console) overview(r *http.Request, d *ops.Deployment) (reply, error) {
	status, samples, err := c.history.read(r.Context(), d.Status, watchedInterval)
	if err != nil {
		return reply{}, err
	}
	o := overview{Status: status}
	for _, s := range status.Services {
		card := serviceCard{ServiceStatus: &s, Parked: s.Held[inbox.Parked].Orders, Charts: chartsOf(s.Name, samples)}
		switch {
		case s.PausedBy != nil || s.Pause() != "":
			card.State, card.Tone = "paused", "warn"
		case len(s.Replicas) == 0:
			card.State, card.Tone = "no replicas", "bad"
		case slices.ContainsFunc(status.Alerts, func(a ops.Alert) bool { return a.Service == s.Name }):
			card.State, card.Tone = "needs attention", "warn"
		default:
			card.State, card.Tone = "running", "good"
		}
		o.Cards, o.Parked, o.Dead = append(o.Cards, card), o.Parked+card.Parked, o.Dead+s.DeadLetters
	}
	if status.Intake != nil {
		o.Dead += status.Intake.DeadLetters
	}
	return reply{Title: "Overview", Tab: "overview", Live: true, view: o}, nil
}

func (c *console) setPaused(paused bool) handler {
	return func(r *http.Request, d *ops.Deployment) (reply, error) {
		service := r.PostFormValue("service")
		if !slices.Contains(d.Services(), service) {
			return refusal(http.StatusBadRequest, "Nothing was changed", "There is no such service."), nil
		}
		defer c.history.expire()
		return reply{location: "/"}, d.SetPaused(r.Context(), service, paused, operatorOf(r))
	}
}
