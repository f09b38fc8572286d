package console

import (
	"bytes"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"orderflow/internal/display"
	"orderflow/internal/event"
)

//go:embed pages static
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	// Ids go through text. Whatever else a user or a receiver wrote goes through masked.
	"text":   display.Text,
	"masked": func(s string) string { return display.Text(maskPhones(s)) },
	"count":  display.Count[int],
	"amount": event.FormatAmount,
	"clock":  func(t event.Time) string { return t.UTC().Format("15:04:05.000") },
	"date":   func(t event.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"age":    func(t event.Time) string { return display.Age(time.Since(t.UTC())) },
}).ParseFS(files, "pages/*.html"))

// view is the content of a page. It names the template that shows it.
type view interface{ template() string }

// reply is a page or, if it has a location, a redirect.
type reply struct {
	Title string
	// Tab is the entry of the navigation that is marked.
	Tab string
	// Live has the browser refresh the page's content.
	Live bool

	view     view
	status   int
	location string
}

type message struct{ Title, Text string }

func (message) template() string { return "message" }

func refusal(status int, title, text string) reply {
	return reply{Title: title, view: message{title, text}, status: status}
}

// frame is what surrounds every view.
type frame struct {
	reply

	Env, Notice, Operator string
	// Locked hides what would only lead back to the sign-in page.
	Locked  bool
	Content template.HTML
}

func (c *console) write(w http.ResponseWriter, r *http.Request, answer reply) {
	if answer.location != "" {
		http.Redirect(w, r, answer.location, http.StatusSeeOther)
		return
	}
	f := frame{reply: answer, Env: c.cfg.Env, Notice: noticeOf(r.URL.Query()), Operator: signedInAs(r), Locked: answer.status == http.StatusUnauthorized}
	var content strings.Builder
	var page bytes.Buffer
	err := templates.ExecuteTemplate(&content, answer.view.template(), answer.view)
	if err == nil {
		f.Content = template.HTML(content.String()) // escaped by its own template
		err = templates.ExecuteTemplate(&page, "frame", f)
	}
	if err != nil {
		slog.Error("cannot render a page", "page", answer.view.template(), "error", err)
		http.Error(w, "This page cannot be shown. The console's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(http.StatusOK, answer.status))
	_, _ = page.WriteTo(w) // the browser has gone
}
