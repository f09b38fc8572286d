package console

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
	"orderflow/internal/store"
)

// actionBudget ends the work on a huge group in time to say how far it got.
const actionBudget = requestTimeout * 2 / 3

// target is what a form acts on: one case or, with no ID, a whole group.
type target struct {
	Service string
	State   inbox.Reason
	// Cause is a digest, since the text may hold a phone number.
	Cause string
	ID    string
	// Seen leaves out what came to be held after the operator looked. So a form
	// that is sent twice does not skip the order's next event too.
	Seen event.Time
	Back string
}

func digest(cause string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(cause))) }

var badTarget = refusal(http.StatusBadRequest, "Nothing was changed", "The request does not name a service, a state and a cause of this deployment.")

func targetOf(r *http.Request, d *ops.Deployment) (t target, ok bool) {
	t = target{Service: r.FormValue("service"), State: inbox.Reason(r.FormValue("state")), Cause: r.FormValue("cause"), ID: r.FormValue("id"), Back: r.FormValue("back")}
	_ = t.Seen.UnmarshalText([]byte(r.FormValue("seen"))) // with no time, it covers nothing
	return t, slices.Contains(d.Holders(), t.Service) && slices.Contains(ops.States, t.State) && t.Cause != ""
}

func (t target) covers(c ops.Case) bool { return digest(c.Cause) == t.Cause && c.Since <= t.Seen }

// CanRetry is false where the order waits for another event or another build.
func (t target) CanRetry() bool { return t.State != inbox.Early && t.State != inbox.Unknown }

// Page returns the address of the group's preview.
func (t target) Page() string {
	return "/group?" + url.Values{"service": {t.Service}, "state": {string(t.State)}, "cause": {t.Cause}}.Encode()
}

func retry(r *http.Request, d *ops.Deployment) (reply, error) { return act(r, d, ops.Retried, d.Retry) }

func skip(r *http.Request, d *ops.Deployment) (reply, error) {
	if operatorOf(r).Reason == "" || r.PostFormValue("confirmed") == "" {
		return refusal(http.StatusUnprocessableEntity, "Nothing was skipped", "A skip needs a reason and your confirmation, since the event will never take effect."), nil
	}
	return act(r, d, ops.Skipped, d.Skip)
}

func act(r *http.Request, d *ops.Deployment, success string, do func(context.Context, []ops.Case, store.Operator) error) (reply, error) {
	t, ok := targetOf(r, d)
	if !ok {
		return badTarget, nil
	}
	var matched, done int
	began, outcome := time.Now(), url.Values{"did": {success}}
	err := d.Cases(r.Context(), ops.Filter{ID: t.ID, Service: t.Service, State: t.State}, func(cases []ops.Case) error {
		if time.Since(began) > actionBudget {
			outcome.Set("more", "yes")
			return ops.ErrEnough
		}
		if cases = slices.DeleteFunc(cases, func(c ops.Case) bool { return !t.covers(c) }); len(cases) == 0 {
			return nil
		}
		err := do(r.Context(), cases, operatorOf(r))
		for _, c := range cases {
			if matched++; c.Result == success {
				done++
			}
		}
		return err
	})
	if err != nil {
		return reply{}, fmt.Errorf("stopped part of the way, and the audit log has what was done: %w", err)
	}
	outcome.Set("done", strconv.Itoa(done))
	outcome.Set("of", strconv.Itoa(matched))
	back := ownPage(t.Back)
	query := back.Query()
	maps.Copy(query, outcome)
	back.RawQuery = query.Encode()
	return reply{location: back.String()}, nil
}

// outcomeIn returns the part of a query that act has added.
func outcomeIn(query url.Values) url.Values {
	maps.DeleteFunc(query, func(key string, _ []string) bool { return !slices.Contains([]string{"did", "done", "of", "more"}, key) })
	return query
}

// noticeOf words an outcome. It takes only numbers from the address, so a link
// cannot put its own text on a page.
func noticeOf(query url.Values) string {
	verb := map[string]string{ops.Retried: "Retried", ops.Skipped: "Skipped"}[query.Get("did")]
	done, _ := strconv.Atoi(query.Get("done"))
	matched, _ := strconv.Atoi(query.Get("of"))
	switch {
	case verb == "":
		return ""
	case query.Has("more"):
		return fmt.Sprintf("%s %d so far. Do it again for the rest.", verb, done)
	case matched == 0:
		return "Nothing was changed: what you saw has moved on since."
	case done < matched:
		return fmt.Sprintf("%s %d of %d. The rest have moved on, are being tried now, or still cannot be read.", verb, done, matched)
	default:
		return fmt.Sprintf("%s %d of %d.", verb, done, matched)
	}
}
