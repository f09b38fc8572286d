package mq

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"orderflow/internal/config"
)

// Request codes.
const (
	codePull         = 11
	codeFindByKey    = 12
	codeGroupOffset  = 14
	codeCommitOffset = 15
	codeCreateTopic  = 17
	codeTopics       = 21
	codeSettings     = 26
	codeRuntime      = 28
	codeOffsetAt     = 29
	codeMaxOffset    = 30
	codeMembers      = 38
	codeLock         = 41
	codeUnlock       = 42
	codeRoute        = 105
	codeBrokers      = 106
	codeCreateGroup  = 200
	codeGroups       = 201
)

// Response codes.
const (
	codeSystemError  = 1
	codeUnsupported  = 3
	codeNoPermission = 16
	codeNoTopic      = 17
	codeEndOfQueue   = 19
	codeTryAgain     = 20
	codeOffsetMoved  = 21
	codeNotFound     = 22
)

const (
	masterID                = "0"
	permitWrite, permitRead = 2, 4
)

// Errors that callers act on.
var (
	ErrNoRoute = errors.New("the name server has no route")
	ErrDenied  = errors.New("the broker denies access")
	// ErrUnsupported is a refusal that no retry will change.
	ErrUnsupported = errors.New("not a supported broker")
)

// Admin makes requests to the name servers and brokers.
type Admin struct {
	settings config.RocketMQ

	mu      sync.Mutex
	peers   map[string]*peer  // by address
	masters map[string]string // address by broker name, as last seen
}

// NewAdmin returns an Admin. It connects when it is used.
func NewAdmin(settings config.RocketMQ) *Admin {
	return &Admin{settings: settings, peers: map[string]*peer{}, masters: map[string]string{}}
}

// Close drops the connections.
func (a *Admin) Close() {
	a.mu.Lock()
	peers := slices.Collect(maps.Values(a.peers))
	a.mu.Unlock()
	for _, p := range peers {
		p.close()
	}
}

func (a *Admin) peer(address string) *peer {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.peers[address] == nil {
		a.peers[address] = newPeer(address)
	}
	return a.peers[address]
}

// askNameServer tries each name server until one says yes, since one that has
// just restarted knows nothing yet.
func (a *Admin) askNameServer(ctx context.Context, request frame) (frame, error) {
	var unreachable, refused error
	for _, address := range a.settings.NameServers {
		response, err := a.peer(address).exchange(ctx, request)
		if err != nil {
			unreachable = fmt.Errorf("reach the name server at %s: %w", address, err)
		} else if refused = response.refusal(); refused == nil {
			return response, nil
		}
	}
	return frame{}, cmp.Or(refused, unreachable)
}

func (a *Admin) askBroker(ctx context.Context, broker string, request frame) (frame, error) {
	address, err := a.address(ctx, broker)
	if err != nil {
		return frame{}, err
	}
	response, err := a.peer(address).exchange(ctx, a.signed(request))
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			_, _ = a.Brokers(ctx) // it may have moved
		}
		return response, fmt.Errorf("reach %s at %s, the address that it advertises (brokerIP1 in its settings): %w", broker, address, err)
	}
	if response.Code == codeNoPermission {
		return response, fmt.Errorf("%w: check rocketmq.access_key and rocketmq.secret_key, and that user's rights on %s", ErrDenied, broker)
	}
	if response.Code == codeUnsupported {
		return response, fmt.Errorf("%w: %s does not support request %d", ErrUnsupported, broker, request.Code)
	}
	if err := response.refusal(); err != nil {
		return response, fmt.Errorf("%s %w", broker, err)
	}
	return response, nil
}

// signed signs a request as ACL 2.0 wants: over its fields' values in the order
// of their names, and its body.
func (a *Admin) signed(request frame) frame {
	if a.settings.AccessKey == "" {
		return request
	}
	signed := fields{"AccessKey": string(a.settings.AccessKey)}
	maps.Copy(signed, request.Fields)
	mac := hmac.New(sha1.New, []byte(a.settings.SecretKey))
	for _, name := range slices.Sorted(maps.Keys(signed)) {
		mac.Write([]byte(signed[name]))
	}
	mac.Write(request.Body)
	signed["Signature"] = base64.StdEncoding.EncodeToString(mac.Sum(nil))
	request.Fields = signed
	return request
}

func (a *Admin) address(ctx context.Context, broker string) (string, error) {
	known := func() string {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.masters[broker]
	}
	if address := known(); address != "" {
		return address, nil
	}
	if _, err := a.Brokers(ctx); err != nil {
		return "", err
	}
	if address := known(); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("the broker %s has not registered with the name server", broker)
}

var bareNumberKey = regexp.MustCompile(`([{,])(\d+):`)

// quoteNumberKeys makes JSON of a body in which RocketMQ has left numeric keys unquoted.
func quoteNumberKeys(response frame) frame {
	response.Body = bareNumberKey.ReplaceAll(response.Body, []byte(`$1"$2":`))
	return response
}

func parseBody[T any](response frame, err error) (T, error) {
	var body T
	if err == nil {
		err = json.Unmarshal(response.Body, &body)
	}
	return body, err
}
