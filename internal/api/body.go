package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/text/transform"

	"orderflow/internal/order"
)

var errUnreadable = errors.New("the body could not be read")

// readBody reads the whole body, so that one which breaks off changes nothing.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return body, nil
}

// readObject reads a body that is one JSON object, or empty for one with no fields.
func readObject(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := readBody(w, r, order.MaxCommandSize)
	if err != nil {
		return nil, err
	}
	if body, _, err = transform.Bytes(order.AsUTF8(), body); err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return []byte("{}"), nil
	}
	return body, nil
}
