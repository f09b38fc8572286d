package inbox

import (
	"context"
	"time"

	"orderflow/internal/pace"
)

// longestLook is the longest pause between looks at an order that holds up the line.
const longestLook = 250 * time.Millisecond

// takeUpInLine is takeUp for global ordering: no event is looked at while an
// earlier one is held. Since that one is not acknowledged either, any other
// replica that gets the queue meets it first, and stops too.
func (in *Inbox) takeUpInLine(ctx context.Context, orderIDs []string, play func(i int, t *turn)) error {
	for done, size := 0, len(orderIDs); done < len(orderIDs); {
		part, held := orderIDs[done:min(done+size, len(orderIDs))], -1
		err := in.takeUp(ctx, fresh, part, func(i int, t *turn) {
			if held >= 0 && i > held {
				return
			}
			play(done+i, t)
			if held = -1; t.Hold.stopsTheLine() {
				held = i
			}
		})
		if err == nil && held >= 0 {
			part = part[:held+1]
			err = in.awaitRelease(ctx, part[held])
		}
		if err != nil {
			return err
		}
		// Reading far ahead is wasted when every event needs a call.
		done, size = done+len(part), 2*len(part)
	}
	return nil
}

// stopsTheLine leaves out an early event, since what it waits for comes later on the queue.
func (h *Hold) stopsTheLine() bool { return h.Reason != "" && h.Reason != Early }

func (in *Inbox) awaitRelease(ctx context.Context, orderID string) error {
	for pause := time.Millisecond; ; pause = min(2*pause, longestLook) {
		in.gate.awaitIdle(ctx)
		records, err := in.Records(ctx, orderID)
		if err != nil || !records[0].Hold.stopsTheLine() {
			return err
		}
		if !pace.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}
