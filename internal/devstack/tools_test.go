package devstack

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAMissingOrOldRedisNamesTheRemedy(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_, err := findRedis(t.Context())
	wantErrorWith(t, err, "redis-server is not installed", "make run")

	old := "#!/bin/sh\necho Redis server v=6.0.16 bits=64\n"
	must(t, os.WriteFile(filepath.Join(bin, "redis-server"), []byte(old), 0o700))
	_, err = findRedis(t.Context())
	wantErrorWith(t, err, "Redis 7 or later", "6.0.16", "upgrade it")
}
