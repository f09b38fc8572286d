package mq

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"testing"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// storedForm writes a message as a broker sends it, with zeros for all but its flags and its body.
func storedForm(flags uint32, body []byte) []byte {
	const beforeFlags, afterFlags, topicAndProperties = 32, 44, 3
	message := binary.BigEndian.AppendUint32(make([]byte, beforeFlags), flags)
	message = binary.BigEndian.AppendUint32(append(message, make([]byte, afterFlags)...), uint32(len(body)))
	message = append(append(message, body...), make([]byte, topicAndProperties)...)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(message)+4)), message...)
}

func compress(t *testing.T, kind uint32, piece []byte, times int) []byte {
	var compressed bytes.Buffer
	var writer io.WriteCloser = zlib.NewWriter(&compressed)
	switch kind {
	case compressionLZ4:
		writer = lz4.NewWriter(&compressed)
	case compressionZstd:
		writer, _ = zstd.NewWriter(&compressed)
	}
	for range times {
		_, err := writer.Write(piece)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return storedForm(kind|primitive.FlagCompressed, compressed.Bytes())
}

func TestABodyIsInflatedOnlyUpToTheLimit(t *testing.T) {
	const hugeMiB = 128
	for _, kind := range []uint32{0, compressionZlib, compressionLZ4, compressionZstd} {
		small, huge := compress(t, kind, []byte("订单"), 2), compress(t, kind, make([]byte, 1<<20), hugeMiB)
		broken := storedForm(kind|primitive.FlagCompressed, []byte("not compressed"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		messages := incoming(decodeStored(bytes.Join([][]byte{small, huge, broken}, nil)), "broker")
		runtime.ReadMemStats(&after)

		require.Len(t, messages, 3)
		assert.Equal(t, []string{"订单订单", ""}, []string{string(messages[0].Body), messages[0].Flaw})
		assert.Contains(t, messages[1].Flaw, "larger than 4194304 bytes once inflated")
		assert.Contains(t, messages[2].Flaw, "cannot be inflated")
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(hugeMiB<<20/2), kind)
	}
}

func TestABatchIsCutWhereItInflatesToAGreatSize(t *testing.T) {
	large := compress(t, compressionLZ4, make([]byte, 1<<20), 3)
	assert.Len(t, incoming(decodeStored(bytes.Repeat(large, 100)), "broker"), 6)
}
