package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
)

// These bound a page's cost, however much is held.
const (
	// sampledCases is how many are read for each service and state.
	sampledCases = 500
	shownGroups  = 50
	shownOrders  = 8
	shownCases   = 20
)

// group is the cases of one service and state that have the same cause.
type group struct {
	Target target
	Cause  string
	Oldest event.Time
	Count  int
	// Partial means that there may be more than were read.
	Partial bool

	cases []ops.Case
}

// Examples returns the first few of the cases.
func (g *group) Examples() []ops.Case { return g.cases[:min(len(g.cases), shownOrders)] }

// pile is how much a service holds in one state.
type pile struct {
	Service string
	State   inbox.Reason
	Size    int64
}

type parked struct {
	Piles  []pile
	Groups []*group
	// Partial means that some causes may not be listed.
	Partial bool
}

func (parked) template() string { return "parked" }

func parkedPage(r *http.Request, d *ops.Deployment) (reply, error) {
	piles, err := pilesOf(r.Context(), d)
	if err != nil {
		return reply{}, err
	}
	p := parked{Piles: piles}
	for _, held := range piles {
		groups, err := groupsOf(r.Context(), d, held.Service, held.State)
		if err != nil {
			return reply{}, err
		}
		p.Groups = append(p.Groups, groups[:min(len(groups), shownGroups)]...)
		p.Partial = p.Partial || held.Size > sampledCases || len(groups) > shownGroups
	}
	return reply{Title: "Parked", Tab: "parked", view: p}, nil
}

// pilesOf lists first what will not go on without an operator.
func pilesOf(ctx context.Context, d *ops.Deployment) (piles []pile, err error) {
	for _, state := range []inbox.Reason{inbox.Parked, ops.Dead, inbox.Unknown, inbox.Early, inbox.Retrying} {
		for _, service := range d.Holders() {
			size, err := sizeOf(ctx, d, service, state)
			if err != nil {
				return nil, err
			}
			if size > 0 {
				piles = append(piles, pile{service, state, size})
			}
		}
	}
	return piles, nil
}

func sizeOf(ctx context.Context, d *ops.Deployment, name string, state inbox.Reason) (int64, error) {
	if !slices.Contains(d.Services(), name) {
		return d.HeldInIntake(ctx, state)
	}
	service := inbox.NewStore(d.DB, name)
	if state == ops.Dead {
		stats, err := service.Stats(ctx)
		return stats.DeadLetters, err
	}
	tally, err := service.Tally(ctx, state)
	return tally.Orders, err
}

// groupsOf groups a sample of the cases, the largest group first.
func groupsOf(ctx context.Context, d *ops.Deployment, service string, state inbox.Reason) ([]*group, error) {
	now, err := d.DB.Now(ctx)
	if err != nil {
		return nil, err
	}
	var cases []ops.Case
	err = d.Cases(ctx, ops.Filter{Service: service, State: state}, func(page []ops.Case) error {
		if cases = append(cases, page...); len(cases) > sampledCases {
			return ops.ErrEnough
		}
		return nil
	})
	slices.SortStableFunc(cases, func(a, b ops.Case) int { return cmp.Compare(a.Since, b.Since) })
	var groups []*group
	byCause := map[string]*group{}
	for _, c := range cases {
		g := byCause[c.Cause]
		if g == nil {
			all := target{Service: service, State: state, Cause: digest(c.Cause), Seen: now, Back: "/parked"}
			g = &group{Target: all, Cause: c.Cause, Oldest: c.Since, Partial: len(cases) > sampledCases}
			byCause[c.Cause], groups = g, append(groups, g)
		}
		g.cases, g.Count = append(g.cases, c), g.Count+1
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return b.Count - a.Count })
	return groups, err
}

type groupDetails struct {
	Group *group
	Cases []caseView
}

func (groupDetails) template() string { return "group" }

func groupPage(r *http.Request, d *ops.Deployment) (reply, error) {
	t, ok := targetOf(r, d)
	if !ok {
		return badTarget, nil
	}
	groups, err := groupsOf(r.Context(), d, t.Service, t.State)
	i := slices.IndexFunc(groups, func(g *group) bool { return g.Target.Cause == t.Cause })
	if err != nil || i < 0 {
		return reply{location: "/parked?" + outcomeIn(r.URL.Query()).Encode()}, err
	}
	g := groups[i]
	return reply{Title: "Preview", Tab: "parked", view: groupDetails{g, viewCases(r.Context(), d, g.cases[:min(g.Count, shownCases)], g.Target.Page())}}, nil
}

// caseView is a case, and what a retry of it would do.
type caseView struct {
	ops.Case

	Target  target
	Preview ops.Preview
	// Obstacle says why there is no preview.
	Obstacle string
}

func viewCases(ctx context.Context, d *ops.Deployment, cases []ops.Case, back string) (views []caseView) {
	for _, c := range cases {
		v := caseView{Case: c, Target: target{
			Service: c.Service, State: c.State, Cause: digest(c.Cause), ID: cmp.Or(c.LetterID, c.OrderID), Seen: c.Since, Back: back,
		}}
		var err error
		if v.Preview, err = d.Preview(ctx, c); err != nil {
			v.Obstacle = err.Error()
		}
		views = append(views, v)
	}
	return views
}
