package contract_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/contract/internal/spec"
)

var dir = os.DirFS(".")

func read(t *testing.T, name string) []byte {
	t.Helper()
	text, err := fs.ReadFile(dir, name)
	require.NoError(t, err)
	return text
}

func TestTheContractIsDescribedCompatibleAndUpToDate(t *testing.T) {
	files, err := spec.Files(dir)
	require.NoError(t, err)
	for name, want := range files {
		require.FileExists(t, name, "run go generate ./contract")
		assert.JSONEq(t, string(want), string(read(t, name)), "%s is stale; run go generate ./contract", name)
	}
	for _, pattern := range []string{"schemas/*", "frozen/*"} {
		names, err := fs.Glob(dir, pattern)
		require.NoError(t, err)
		for _, name := range names {
			assert.NotNil(t, files[name], "%s describes an event or version that this build lacks", name)
		}
	}
}
