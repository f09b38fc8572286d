// Package mq holds everything that touches RocketMQ. The client library is
// used only in the ways that keep messages and their order; each detour around
// it says why.
package mq

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The library has no calls for most admin requests, and ignores refusals of
// the rest. So this file speaks the remoting protocol itself.
//
// A frame is the length of what follows, the header's length, the header as
// JSON, and the body. Both lengths are four bytes, big-endian.

const (
	maxFrame       = 16 << 20
	requestTimeout = 4 * time.Second
	clientVersion  = 317 // what the library sends
	responseFlag   = 1
)

type fields map[string]string

type frame struct {
	Code     int    `json:"code"`
	Language string `json:"language"`
	Version  int    `json:"version"`
	Opaque   int32  `json:"opaque"`
	Flag     int    `json:"flag"`
	Remark   string `json:"remark,omitempty"`
	Fields   fields `json:"extFields,omitempty"`
	Body     []byte `json:"-"`
}

func (f *frame) encode() ([]byte, error) {
	header, err := json.Marshal(f)
	wire := binary.BigEndian.AppendUint32(nil, uint32(4+len(header)+len(f.Body)))
	wire = binary.BigEndian.AppendUint32(wire, uint32(len(header)))
	return append(append(wire, header...), f.Body...), err
}

var errNotRemoting = errors.New("the answer is not in RocketMQ's remoting protocol")

func readFrame(r io.Reader) (frame, error) {
	var f frame
	var lengths struct{ Frame, Header uint32 }
	if err := binary.Read(r, binary.BigEndian, &lengths); err != nil {
		return f, err
	}
	if lengths.Frame < 4 || lengths.Frame > maxFrame || lengths.Header > lengths.Frame-4 {
		return f, errNotRemoting
	}
	rest := make([]byte, lengths.Frame-4)
	if _, err := io.ReadFull(r, rest); err != nil {
		return f, err
	}
	if err := json.Unmarshal(rest[:lengths.Header], &f, jsontext.AllowInvalidUTF8(true)); err != nil {
		return f, errNotRemoting
	}
	f.Body = rest[lengths.Header:]
	return f, nil
}

// peer is a connection to one server, which carries one request at a time. It
// dials when it is first needed, and again after a failure.
type peer struct {
	address string
	busy    chan struct{}
	conn    net.Conn
	opaque  int32
}

func newPeer(address string) *peer { return &peer{address: address, busy: make(chan struct{}, 1)} }

func (p *peer) exchange(ctx context.Context, request frame) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return frame{}, ctx.Err()
	}
	if p.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
		if err != nil {
			return frame{}, err
		}
		p.conn = conn
	}
	conn := p.conn
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	response, err := p.roundTrip(request)
	if interrupted := !keep(); interrupted || err != nil {
		_ = conn.Close()
		p.conn = nil
		if interrupted {
			return frame{}, ctx.Err()
		}
	}
	return response, err
}

func (p *peer) roundTrip(request frame) (frame, error) {
	p.opaque++
	request.Opaque, request.Language, request.Version = p.opaque, "GO", clientVersion
	wire, err := request.encode()
	if err != nil {
		return frame{}, err
	}
	if _, err := p.conn.Write(wire); err != nil {
		return frame{}, err
	}
	for {
		response, err := readFrame(p.conn)
		if err != nil || response.Flag&responseFlag != 0 && response.Opaque == request.Opaque {
			return response, err
		}
	}
}

func (p *peer) close() {
	p.busy <- struct{}{}
	defer func() { <-p.busy }()
	if p.conn != nil {
		_ = p.conn.Close()
		p.conn = nil
	}
}

// refusal is an answer other than success.
type refusal struct {
	code   int
	remark string
}

func (r *refusal) Error() string { return fmt.Sprintf("refused with code %d: %s", r.code, r.remark) }

func refusedWith(err error, code int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == code
}

func (f *frame) refusal() error {
	if f.Code == 0 {
		return nil
	}
	return &refusal{f.Code, f.Remark}
}
