package devstack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const minRedisMajor = 7

var redisMajorPattern = regexp.MustCompile(` v=(\d+)\.`)

// findTool runs the tool as well as finding it, because macOS has stubs for a JDK that is not there.
func findTool(ctx context.Context, name, versionFlag string) (path, version string, err error) {
	path, err = exec.LookPath(name)
	if err != nil {
		return "", "", fmt.Errorf("%s is not installed; `make run` or `scripts/install-tools.sh redis jdk maven` installs it: %w", name, err)
	}
	output, err := exec.CommandContext(ctx, path, versionFlag).CombinedOutput()
	if ctx.Err() != nil {
		return "", "", ctx.Err()
	}
	version = strings.TrimSpace(string(output))
	if err != nil {
		return "", "", fmt.Errorf("%s does not work; `scripts/install-tools.sh redis jdk maven` installs what is missing: %w\n%s", path, err, version)
	}
	return path, version, nil
}

func findJDKTool(ctx context.Context, name string) (string, error) {
	path, _, err := findTool(ctx, name, "-version")
	if err == nil {
		return path, nil
	}
	// Homebrew keeps its JDK off the PATH.
	for _, home := range []string{os.Getenv("JAVA_HOME"), "/opt/homebrew/opt/openjdk", "/usr/local/opt/openjdk"} {
		if path := filepath.Join(home, "bin", name); home != "" && exists(path) {
			return path, nil
		}
	}
	return "", err
}

func findRedis(ctx context.Context) (string, error) {
	path, version, err := findTool(ctx, "redis-server", "--version")
	if err != nil {
		return "", err
	}
	if match := redisMajorPattern.FindStringSubmatch(version); match != nil {
		if major, err := strconv.Atoi(match[1]); err == nil && major >= minRedisMajor {
			return path, nil
		}
	}
	return "", fmt.Errorf("need Redis %d or later, but %s is %q; upgrade it",
		minRedisMajor, path, version)
}
