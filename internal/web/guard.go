package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"orderflow/internal/config"
)

// Guard lets a request through if it has the server's token or, where there is
// none, if no other site's page can have sent it. The section is the server's
// name in the settings.
func Guard(section string, settings config.Server, next http.Handler) http.Handler {
	next = SameOrigin(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case settings.Token != "" && !hasToken(r, settings.Token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			NewProblem(http.StatusUnauthorized, fmt.Sprintf("send %s.token as Authorization: Bearer TOKEN", section)).ServeHTTP(w, r)
		case settings.Token == "" && !isOurHost(r.Host, settings.Hosts):
			NewProblem(http.StatusForbidden, fmt.Sprintf("add this host name to %[1]s.hosts, or set %[1]s.token", section)).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// SameOrigin refuses changes that another site's page asks for.
func SameOrigin(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(NewProblem(http.StatusForbidden, "requests from other sites' pages are refused"))
	return protection.Handler(next)
}

func hasToken(r *http.Request, token config.Secret) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return IsToken(given, token) && strings.EqualFold(scheme, "Bearer")
}

// IsToken compares digests, so that neither content nor length shows in the timing.
func IsToken(given string, token config.Secret) bool {
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// isOurHost stops DNS rebinding, where a page reaches a local server under its
// own site's name. Such a name always has a dot and is no IP address.
func isOurHost(hostPort string, listed []string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	_, err := netip.ParseAddr(host)
	return err == nil || !strings.Contains(host, ".") ||
		slices.ContainsFunc(listed, func(name string) bool { return strings.EqualFold(name, host) })
}
