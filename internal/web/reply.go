package web

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Problem is an error as RFC 9457 writes it.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

// NewProblem returns the problem with this status.
func NewProblem(status int, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// ServeHTTP answers with the problem.
func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	write(w, p.Status, "application/problem+json", p)
}

// JSON answers with a value.
func JSON[T any](w http.ResponseWriter, status int, value T) {
	write(w, status, "application/json", value)
}

// A path can hold any bytes, and an answer may quote it.
var replyOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

func write[T any](w http.ResponseWriter, status int, contentType string, value T) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "2")
	}
	w.WriteHeader(status)
	if json.MarshalWrite(w, value, replyOptions) == nil { // or else the caller has gone
		_, _ = w.Write([]byte{'\n'})
	}
}

// AnswerUnknown makes mux answer unknown paths and methods with a Problem.
func AnswerUnknown(mux *http.ServeMux) {
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
			probe := r.Clone(r.Context())
			probe.Method = method
			if _, pattern := mux.Handler(probe); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			NewProblem(http.StatusNotFound, "there is no such route").ServeHTTP(w, r)
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		NewProblem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or ")).ServeHTTP(w, r)
	})
}
