package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"orderflow/internal/config"
	"orderflow/internal/display"
)

const maxSinkBody = 4 << 20

// NewSecret returns a random signing secret.
func NewSecret() config.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return config.Secret("whsec_" + base64.StdEncoding.EncodeToString(key))
}

// Sink is a receiver to try things with. It checks signatures and prints what it gets.
type Sink struct {
	// Refuse lists the orders whose calls are answered with 422.
	Refuse []string
	// Bodies prints each body as it came, instead of a summary.
	Bodies bool

	verifier *standardwebhooks.Webhook
	mu       sync.Mutex
	out      io.Writer
}

// NewSink returns a sink that prints to out.
func NewSink(secret config.Secret, out io.Writer) (*Sink, error) {
	verifier, err := NewSigner(secret)
	return &Sink{verifier: verifier, out: out}, err
}

func (s *Sink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSinkBody))
	if err == nil {
		err = s.verifier.Verify(body, r.Header)
	}
	if err != nil {
		s.print("refused a call: %v", err)
		http.Error(w, "the signature does not fit", http.StatusUnauthorized)
		return
	}
	var call struct {
		Type    string `json:"type"`
		Subject string `json:"subject"`
		Data    struct {
			Phone string `json:"phone"`
			Text  string `json:"text"`
		} `json:"data"`
	}
	_ = json.Unmarshal(body, &call) // whatever is signed is welcome
	switch id := r.Header.Get(standardwebhooks.HeaderWebhookID); {
	case slices.Contains(s.Refuse, call.Subject):
		s.print("refused %s of %s, as asked", call.Type, call.Subject)
		http.Error(w, "this sink was told to refuse the order", http.StatusUnprocessableEntity)
	case s.Bodies:
		s.print("%s", body)
	case call.Data.Phone != "":
		s.print("SMS to %s: %s", call.Data.Phone, call.Data.Text)
	default:
		s.print("%s %s %s (%s)", call.Type, call.Subject, call.Data.Text, id)
	}
}

func (s *Sink) print(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(s.out, display.Text(fmt.Sprintf(format, args...)))
}
