package devstack

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

const rocketMQVersion = "5.5.0"

var (
	//go:embed java/pom.xml
	pom string
	//go:embed java/LocalReplication.java
	localReplicationSource string
	//go:embed java/LocalBroker.java
	localBrokerSource string
)

// fetchRocketMQ returns the class path of RocketMQ, and fills the user's cache on first use.
func fetchRocketMQ(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for RocketMQ's jars: %w", err)
	}
	recipe := sha256.Sum256([]byte(pom + localReplicationSource + localBrokerSource))
	home := filepath.Join(cache, "orderflow", fmt.Sprintf("rocketmq-%s-%x", rocketMQVersion, recipe[:4]))
	err = buildOnce(ctx, home, func(dir string) error {
		fmt.Fprintf(progress, "fetching RocketMQ %s (once)\n", rocketMQVersion)
		return assembleRocketMQ(ctx, dir)
	})
	if err != nil {
		return "", fmt.Errorf("fetch RocketMQ %s: %w", rocketMQVersion, err)
	}
	return classPath(home), nil
}

func classPath(home string) string {
	return filepath.Join(home, "classes") + string(os.PathListSeparator) + filepath.Join(home, "lib", "*")
}

func assembleRocketMQ(ctx context.Context, dir string) error {
	maven, _, err := findTool(ctx, "mvn", "--version")
	if err != nil {
		return err
	}
	javac, err := findJDKTool(ctx, "javac")
	if err != nil {
		return err
	}
	err = writeFiles(dir, map[string]string{
		"pom.xml":               pom,
		"LocalReplication.java": localReplicationSource,
		"LocalBroker.java":      localBrokerSource,
		// RocketMQ has a loader of its own, which reads "service", not "services".
		"classes/META-INF/service/org.apache.rocketmq.store.ha.HAService": "orderflow.LocalReplication\n",
	})
	if err != nil {
		return err
	}
	err = runIn(ctx, dir, maven, "--batch-mode", "--quiet", "dependency:copy-dependencies",
		"-Drocketmq.version="+rocketMQVersion, "-DincludeScope=runtime", "-DoutputDirectory=lib")
	if err != nil {
		return err
	}
	// Java 8 byte code keeps the cache valid when the user switches to an older JDK.
	return runIn(ctx, dir, javac, "-source", "8", "-target", "8", "-proc:none",
		"-cp", classPath("."), "-d", "classes", "LocalReplication.java", "LocalBroker.java")
}

func runIn(ctx context.Context, dir, path string, args ...string) error {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = dir
	cmd.Env = childEnv(javaEnv())
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(path), err, lastLines(string(output)))
	}
	return nil
}
