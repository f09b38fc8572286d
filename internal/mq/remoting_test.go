package mq

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherProtocolIsRefusedAtOnce(t *testing.T) {
	_, err := readFrame(bytes.NewReader([]byte("HTTP/1.1 400 Bad Request\r\n")))
	assert.ErrorIs(t, err, errNotRemoting)
}

// Whatever is read must survive being written and read again.
func FuzzReadFrame(f *testing.F) {
	seed, err := (&frame{Code: codeRoute, Remark: "r", Fields: fields{"topic": "t"}, Body: []byte("body")}).encode()
	require.NoError(f, err)
	f.Add(seed)
	f.Add([]byte{0, 0, 0, 4, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, wire []byte) {
		first, err := readFrame(bytes.NewReader(wire))
		if err != nil {
			return
		}
		wire, err = first.encode()
		require.NoError(t, err)
		second, err := readFrame(bytes.NewReader(wire))
		require.NoError(t, err)
		assert.Equal(t, []any{first.Code, first.Remark, first.Body}, []any{second.Code, second.Remark, second.Body})
	})
}
