package console

import (
	"net/http"

	"orderflow/internal/ops"
	"orderflow/internal/store"
)

const shownActions = 100

type auditLog struct {
	Actions []store.Action
	Full    bool
}

func (auditLog) template() string { return "audit" }

func auditPage(r *http.Request, d *ops.Deployment) (reply, error) {
	actions, err := d.DB.Audit(r.Context(), shownActions)
	return reply{Title: "Audit log", Tab: "audit", view: auditLog{actions, len(actions) == shownActions}}, err
}
