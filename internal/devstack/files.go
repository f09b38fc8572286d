package devstack

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

var errLocked = errors.New("in use by another process")

// tryLock locks path until the returned file is closed or this process ends.
func tryLock(path string) (*os.File, error) {
	file, err := openForAppend(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

func waitForLock(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := tryLock(path)
		if !errors.Is(err, errLocked) {
			return file, err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}

// buildOnce has build fill the folder target, unless that exists. The folder appears whole
// or not at all, also when callers race or are killed.
func buildOnce(ctx context.Context, target string, build func(dir string) error) error {
	if exists(target) {
		return nil
	}
	lock, err := waitForLock(ctx, target+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(target) {
		return nil
	}

	attempts := target + ".partial"
	if err := os.MkdirAll(attempts, 0o750); err != nil {
		return err
	}
	defer os.RemoveAll(attempts)
	// A new name each time, since a killed caller's child may still write to the last one.
	dir, err := os.MkdirTemp(attempts, "")
	if err != nil {
		return err
	}
	if err := build(dir); err != nil {
		return err
	}
	return os.Rename(dir, target)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func openForAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

func writeFiles(dir string, contentByName map[string]string) error {
	for name, content := range contentByName {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return nil
}

// writeFile replaces path in one step, so that a reader never finds it empty.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
