package console

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/store"
	"orderflow/internal/web"
)

const (
	cookieName  = "orderflow-console"
	sessionLife = 12 * time.Hour
)

type nameKey struct{}

type signInForm struct {
	Back  string
	Wrong bool
}

func (signInForm) template() string { return "sign-in" }

// guard adds a second way past web.Guard: a browser, which cannot send the
// token in a header, trades it once for a signed cookie.
func (c *console) guard(pages http.Handler) http.Handler {
	token, guarded := c.cfg.Console.Token, web.Guard("console", c.cfg.Console, pages)
	if token == "" {
		return guarded
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /sign-in", c.signIn)
	mux.HandleFunc("POST /sign-out", func(w http.ResponseWriter, r *http.Request) {
		setSession(w, r, "", -time.Second)
		c.write(w, r, reply{location: "/"})
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie(cookieName); err == nil {
			if name, ok := unseal(token, cookie.Value, time.Now()); ok {
				pages.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), nameKey{}, name)))
				return
			}
		}
		switch {
		case r.Header.Get("Authorization") != "":
			guarded.ServeHTTP(w, r)
		case r.Method == http.MethodGet:
			c.askForToken(w, r, signInForm{Back: r.URL.RequestURI()})
		default:
			c.askForToken(w, r, signInForm{Back: r.PostFormValue("back")})
		}
	})
	return web.SameOrigin(mux)
}

func (c *console) askForToken(w http.ResponseWriter, r *http.Request, form signInForm) {
	form.Back = ownPage(form.Back).String()
	w.Header().Set("WWW-Authenticate", "Bearer")
	c.write(w, r, reply{Title: "Sign in", view: form, status: http.StatusUnauthorized})
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	token, back := c.cfg.Console.Token, r.PostFormValue("back")
	if !web.IsToken(r.PostFormValue("token"), token) {
		c.askForToken(w, r, signInForm{Back: back, Wrong: true})
		return
	}
	name := fmt.Sprintf("%.60s", cmp.Or(strings.TrimSpace(r.PostFormValue("name")), "operator"))
	setSession(w, r, seal(token, name, time.Now().Add(sessionLife)), sessionLife)
	c.write(w, r, reply{location: ownPage(back).String()})
}

func setSession(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"), // behind a proxy that ends TLS
	})
}

// seal keeps the session in the cookie, so that it outlives a restart and ends with the token.
func seal(token config.Secret, name string, expires time.Time) string {
	claim := fmt.Sprintf("%d:%s", expires.Unix(), url.QueryEscape(name))
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(cookieName + claim))
	return fmt.Sprintf("%s:%x", claim, mac.Sum(nil))
}

func unseal(token config.Secret, cookie string, now time.Time) (name string, ok bool) {
	end, rest, _ := strings.Cut(cookie, ":")
	escaped, _, _ := strings.Cut(rest, ":")
	// What cannot be parsed does not seal to the same text again.
	seconds, _ := strconv.ParseInt(end, 10, 64)
	name, _ = url.QueryUnescape(escaped)
	expires := time.Unix(seconds, 0)
	return name, hmac.Equal([]byte(cookie), []byte(seal(token, name, expires))) && now.Before(expires)
}

func signedInAs(r *http.Request) string {
	name, _ := r.Context().Value(nameKey{}).(string)
	return name
}

// operatorOf says who sent a form and why, for the audit log.
func operatorOf(r *http.Request) store.Operator {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // set by the server
	return store.Operator{Name: cmp.Or(signedInAs(r), "console") + "@" + host, Reason: strings.TrimSpace(r.PostFormValue("reason"))}
}

// ownPage keeps a form's way back on this site.
func ownPage(address string) *url.URL {
	u, err := url.Parse(address)
	if err == nil && (u.Path == "/order" || u.Path == "/parked" || u.Path == "/group" || u.Path == "/audit") {
		return &url.URL{Path: u.Path, RawQuery: u.RawQuery}
	}
	return &url.URL{Path: "/"}
}
