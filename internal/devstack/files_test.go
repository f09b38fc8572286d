package devstack

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAFailedBuildLeavesNothingAndRacingBuildsRunOnce(t *testing.T) {
	target := filepath.Join(t.TempDir(), "jars")
	err := buildOnce(t.Context(), target, func(dir string) error {
		return errors.Join(writeFile(filepath.Join(dir, "half"), ""), errors.New("interrupted"))
	})
	wantErrorWith(t, err, "interrupted")

	var builds atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			err := buildOnce(t.Context(), target, func(dir string) error {
				builds.Add(1)
				return writeFile(filepath.Join(dir, "whole"), "")
			})
			if err != nil || !exists(filepath.Join(target, "whole")) || exists(filepath.Join(target, "half")) {
				t.Errorf("wrong content, error %v", err)
			}
		})
	}
	callers.Wait()
	if builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}
