// Package upload submits a file of commands to a producer.
package upload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"orderflow/internal/api"
	"orderflow/internal/order"
	"orderflow/internal/pace"
	"orderflow/internal/web"
)

const (
	chunkBytes = 4 << 20
	// patience is how long one chunk is repeated while the producer cannot take it.
	patience     = 20 * time.Second
	keptFailures = 1000
)

// Upload submits a file of commands, in order and in flat memory.
type Upload struct {
	Client   api.Client
	Backfill bool
	// Failed hears of each failure, in the order of the lines.
	Failed func(LineFailure)
}

// LineFailure is a command that was refused.
type LineFailure struct {
	Line   int    `json:"line"`
	Code   int    `json:"code"`
	Detail string `json:"detail"`
}

// Result counts what became of the commands.
type Result struct {
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates"`
	Failed     int `json:"failed"`
	// Failures holds the first thousand.
	Failures []LineFailure `json:"failures"`
}

// chunk is the commands of one request, and the lines among them that are not fit to send.
type chunk struct {
	body     []byte
	lines    []int
	failures []LineFailure
}

// Run reads the next chunk while the last one is being sent.
func (u Upload) Run(ctx context.Context, input io.Reader) (result Result, err error) {
	chunks, read := make(chan chunk), make(chan error, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // not waited for after an error, since it may be blocked on a terminal
		defer close(chunks)
		read <- readChunks(ctx, input, chunks)
	}()
	for c := range chunks {
		if err := u.send(ctx, c, &result); err != nil {
			return result, fmt.Errorf("stopped at line %d, and it is safe to send the file again: %w", c.lines[0], err)
		}
	}
	return result, <-read
}

func readChunks(ctx context.Context, input io.Reader, chunks chan<- chunk) error {
	var c chunk
	flush := func() error {
		select {
		case chunks <- c:
			c = chunk{}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for entry, err := range order.Entries(input) {
		if err != nil {
			return errors.Join(flush(), fmt.Errorf("line %d: %w; nothing after it was sent", entry.Line, err))
		}
		if _, err := order.Parse(entry.Text, "", ""); err != nil {
			problem := api.ProblemOf(err)
			c.failures = append(c.failures, LineFailure{entry.Line, problem.Status, problem.Detail})
		} else {
			// In valid JSON a line break is only white space.
			c.body = append(append(c.body, bytes.ReplaceAll(entry.Text, []byte("\n"), []byte(" "))...), '\n')
			c.lines = append(c.lines, entry.Line)
		}
		if len(c.lines)+len(c.failures) == api.MaxCommands || len(c.body) >= chunkBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (u Upload) send(ctx context.Context, c chunk, result *Result) error {
	if len(c.lines) > 0 {
		replies, err := u.post(ctx, c.body)
		if err != nil {
			return err
		}
		for i, line := range c.lines {
			switch reply := replies[i]; reply.Code {
			case http.StatusAccepted:
				result.Accepted++
			case http.StatusOK:
				result.Duplicates++
			default:
				c.failures = append(c.failures, LineFailure{line, reply.Code, reply.Detail})
			}
		}
	}
	slices.SortStableFunc(c.failures, func(a, b LineFailure) int { return a.Line - b.Line })
	for _, f := range c.failures {
		if result.Failed++; len(result.Failures) < keptFailures {
			result.Failures = append(result.Failures, f)
		}
		u.Failed(f)
	}
	return nil
}

// post repeats the request until every command has a definite answer, since a
// later one may depend on it.
func (u Upload) post(ctx context.Context, body []byte) (results []api.Result, err error) {
	deadline := time.Now().Add(patience)
	err = pace.Retry(ctx, func() error {
		var err error
		results, err = u.Client.Submit(ctx, fmt.Sprint("backfill=", u.Backfill), body)
		if problem, refused := errors.AsType[*web.Problem](err); refused && problem.Status < 500 || err != nil && time.Now().After(deadline) {
			return pace.Final(err)
		}
		return err
	})
	return results, err
}
