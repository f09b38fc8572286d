package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderflow/internal/config"
	"orderflow/internal/web"
)

func TestGuard(t *testing.T) {
	open, closed := config.Server{Hosts: []string{"orders.example"}}, config.Server{Token: "s3cret"}
	for name, c := range map[string]struct {
		settings            config.Server
		host, header, value string
		want                int
	}{
		"a local caller":         {open, "127.0.0.1:18084", "", "", 200},
		"a container's name":     {open, "producer:18084", "", "", 200},
		"a listed name":          {open, "orders.example", "", "", 200},
		"a rebound name":         {open, "other.example:18084", "", "", 403},
		"another site's page":    {open, "127.0.0.1:18084", "Sec-Fetch-Site", "cross-site", 403},
		"no token":               {closed, "127.0.0.1", "", "", 401},
		"a wrong token":          {closed, "127.0.0.1", "Authorization", "Bearer s3cre", 401},
		"the token, at any name": {closed, "other.example", "Authorization", "bearer s3cret", 200},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+c.host+"/", nil)
		r.Header.Set(c.header, c.value)
		w := httptest.NewRecorder()
		web.Guard("http", c.settings, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		assert.Equal(t, c.want, w.Code, name)
	}
}
