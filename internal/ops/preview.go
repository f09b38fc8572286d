package ops

import (
	"context"

	"orderflow/internal/inbox"
	"orderflow/internal/service"
)

// Rules returns the rules of a service, or nil if they are not part of this program.
type Rules func(name string) service.Service

func (d *Deployment) rehearse(s *inbox.Store) inbox.Rehearsal {
	rules := d.Rules(s.Service)
	if rules == nil {
		rules = service.Forwarder()
	}
	return s.Rehearse(rules, d.Config)
}

// Preview is what a held event would do on a retry, and so what a skip forgoes.
type Preview struct {
	Changes  []service.Change `json:"changes"`
	Messages []string         `json:"messages"`
	// Calls says whether it goes to the service's webhook, if that has one.
	Calls bool `json:"calls"`
	// Fate is set in place of all this for a message that is no event yet.
	Fate string `json:"fate,omitempty"`
}

// Preview runs the event that holds a case, without any effect. An error says why it would fail.
func (d *Deployment) Preview(ctx context.Context, c Case) (Preview, error) {
	if c.inIntake() {
		fate, err := d.previewInIntake(ctx, &c)
		return Preview{Fate: fate}, err
	}
	services, err := d.pick(c.Service)
	if err != nil {
		return Preview{}, err
	}
	if c.State == Dead && d.isForIntake(c.letter) {
		return Preview{Fate: "it would be handed to the intake"}, nil
	}
	if c.State == Dead {
		if _, err := d.decoder.Decode(c.letter.Message); err != nil {
			return Preview{}, err
		}
		return Preview{Fate: "it can be read now, and would join its order's events"}, nil
	}
	out, err := d.rehearse(services[0]).First(c.held.Record)
	p := Preview{Changes: netted(out.Changes), Calls: out.Call != nil}
	for _, m := range out.Messages {
		p.Messages = append(p.Messages, m.Text)
	}
	return p, err
}

// netted sums the changes of each total, and drops those that cancel out.
func netted(changes []service.Change) (net []service.Change) {
	sums := map[service.Total]int64{}
	for _, c := range changes {
		sums[c.Total] += c.By
	}
	for _, c := range changes {
		if sum := sums[c.Total]; sum != 0 {
			net, sums[c.Total] = append(net, service.Change{Total: c.Total, By: sum}), 0
		}
	}
	return net
}
