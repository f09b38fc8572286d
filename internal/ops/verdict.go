package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orderflow/internal/display"
	"orderflow/internal/inbox"
	"orderflow/internal/naming"
)

// judge ends a trace with why the order is stuck, or that it is not.
func (d *Deployment) judge(ctx context.Context, t *Trace, brokerErr error) error {
	for _, state := range []inbox.Reason{inbox.Parked, inbox.Unknown, inbox.Retrying, Dead, inbox.Early} {
		if i := slices.IndexFunc(t.Held, func(c Case) bool { return c.State == state }); i >= 0 {
			t.conclude(t.Held[i].explain())
			return nil
		}
	}
	skipped := t.Skipped
	for _, e := range t.Events {
		for _, step := range e.Steps {
			if !step.Over {
				return d.judgeUnderWay(ctx, t, e, step, brokerErr)
			}
			if step.Outcome == inbox.Skipped.String() {
				skipped++
			}
		}
	}
	if doubt, err := d.doubtAboutIntake(ctx, t); doubt || err != nil {
		return err
	}
	t.Done, t.Verdict = true, fmt.Sprintf("Done: every service has handled its %s.", display.Count(len(t.Events), "event"))
	if skipped > 0 {
		t.Verdict = fmt.Sprintf("Done, apart from %s by an operator.", display.Count(skipped, "skip"))
	}
	return nil
}

// doubtAboutIntake concludes a trace if one of the order's messages may be among those that overflowed.
func (d *Deployment) doubtAboutIntake(ctx context.Context, t *Trace) (bool, error) {
	spans, err := d.intake.SpanCount(ctx)
	if spans > 0 {
		const sentence = "Every service has handled its %s, but the intake has overflowed, and may have left more of its messages on the broker; to see where, run"
		t.conclude(fmt.Sprintf(sentence, display.Count(len(t.Events), "event")), "orderctl parked list --service "+naming.Intake)
	}
	return spans > 0, err
}

func (t *Trace) conclude(sentence, command string) {
	if t.Verdict, t.Command = sentence+".", command; command != "" {
		t.Verdict = sentence + ": " + command
	}
}

// explain returns a sentence without its end, and the command that ends it.
func (c Case) explain() (sentence, command string) {
	what, cause := c.Messages[0].Tag, c.Cause
	if c.Detail != "" {
		cause += " (" + c.Detail + ")"
	}
	id := display.Word(cmp.Or(c.LetterID, c.OrderID))
	target := id + " --service " + c.Service
	if strings.HasPrefix(id, "-") {
		target = "--service " + c.Service + " -- " + id
	}
	switch {
	case c.inIntake() && c.State == Dead:
		return fmt.Sprintf("Stuck: a message (%s) was rejected, because %s; to see it, run", what, cause), "orderctl parked show " + target
	case c.inIntake():
		return fmt.Sprintf("Waiting: a message (%s) is not allowed yet, because %s; send the missing step, or run", what, cause), "orderctl parked skip --reason WHY " + target
	}
	switch c.State {
	case inbox.Parked:
		return fmt.Sprintf("Stuck: %s has parked %s because %s; once that is mended, run", c.Service, what, cause), "orderctl parked retry " + target
	case inbox.Unknown:
		return fmt.Sprintf("Stuck in %s, where %s; upgrade it, or run", c.Service, cause), "orderctl parked skip --reason WHY " + target
	case inbox.Retrying:
		return fmt.Sprintf("Stuck for now: %s keeps retrying %s, because %s; to try at once, run", c.Service, what, cause), "orderctl parked retry " + target
	case Dead:
		return fmt.Sprintf("Stuck: %s could not read a message of this order (%s); to see it, run", c.Service, cause), "orderctl parked show " + target
	default:
		return fmt.Sprintf("Stuck in %s, where %s; to deliver it from the history, run", c.Service, cause), "orderctl replay --apply --order " + id
	}
}

func (d *Deployment) judgeUnderWay(ctx context.Context, t *Trace, e TraceEvent, step Step, brokerErr error) error {
	processes, err := d.DB.Processes(ctx)
	if err != nil {
		return err
	}
	pause, err := d.DB.Pause(ctx, step.Service)
	if err != nil {
		return err
	}
	watch, err := d.orders.Watch(ctx, []string{t.OrderID})
	if err != nil {
		return err
	}
	replicas, producers := replicasOf(step.Service, processes), replicasOf("", processes)
	trimmed, gone := e.Sequence <= t.Trimmed, e.Message == nil || e.Message.ID == ""
	unpublished := !trimmed && e.Message == nil && !watch.Published(t.OrderID)
	replay := "orderctl replay --apply --order " + display.Word(t.OrderID)
	switch why := (&ServiceStatus{Replicas: replicas}).Pause(); {
	case unpublished && len(producers) == 0:
		t.conclude(fmt.Sprintf("Stuck: %s is in the outbox and no producer is running; start one", e.Type), "producer")
	case unpublished:
		t.conclude(fmt.Sprintf("Waiting: %s is in the outbox, and %s", e.Type, trouble(producers)), "")
	case pause != nil:
		t.conclude(fmt.Sprintf("Stuck: %s has paused %s, so %s waits; run", pause.Name, step.Service, e.Type), "orderctl resume "+step.Service)
	case len(replicas) == 0:
		t.conclude(fmt.Sprintf("Stuck: %s waits for %s, which has no replica running; start one", e.Type, step.Service), "consumer --service "+step.Service)
	case why != "":
		t.conclude(fmt.Sprintf("Waiting: %s is %s", step.Service, why), "")
	case step.Outcome != Pending:
		t.conclude(fmt.Sprintf("Under way: %s is handling %s", step.Service, e.Type), "")
	case brokerErr != nil:
		t.conclude(fmt.Sprintf("Waiting: %s has not had %s, and %v", step.Service, e.Type, brokerErr), "")
	case gone && trimmed:
		t.conclude(fmt.Sprintf("Too old: retention cut %s down before %s had it; to deliver what is left, run", e.Type, step.Service), replay)
	case gone:
		t.conclude(fmt.Sprintf("Stuck: the broker no longer has %s, which %s lacks; the producer will republish it, or run", e.Type, step.Service), replay)
	default:
		t.conclude(fmt.Sprintf("Under way: %s is on the broker for %s, and %s", e.Type, step.Service, trouble(replicas)), "")
	}
	return nil
}
