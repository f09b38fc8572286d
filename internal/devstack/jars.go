package devstack

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// javaFiles holds the files for every version, and a folder for those of each.
//
//go:embed java
var javaFiles embed.FS

// fetchRocketMQ returns the class path of RocketMQ, and fills the user's cache on first use.
func fetchRocketMQ(ctx context.Context, version Version, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for RocketMQ's jars: %w", err)
	}
	sources, err := sourcesFor(version)
	if err != nil {
		return "", err
	}
	recipe := sha256.Sum256(fmt.Append(nil, sources)) // fmt sorts a map's keys
	home := filepath.Join(cache, "orderflow", fmt.Sprintf("rocketmq-%s-%x", version, recipe[:4]))
	err = buildOnce(ctx, home, func(dir string) error {
		fmt.Fprintf(progress, "fetching RocketMQ %s (once)\n", version)
		return assembleRocketMQ(ctx, dir, version, sources)
	})
	if err != nil {
		return "", fmt.Errorf("fetch RocketMQ %s: %w", version, err)
	}
	return classPath(home), nil
}

// sourcesFor returns the contents of the files that a version is assembled from, by name.
func sourcesFor(version Version) (map[string]string, error) {
	own, err := fs.Glob(javaFiles, "java/"+string(version)+"/*")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, name := range append(own, "java/pom.xml", "java/LocalBroker.java") {
		content, err := javaFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		sources[filepath.Base(name)] = string(content)
	}
	if version == RocketMQ5 {
		// RocketMQ has a loader of its own, which reads "service", not "services".
		sources["classes/META-INF/service/org.apache.rocketmq.store.ha.HAService"] = "orderflow.LocalReplication\n"
	}
	return sources, nil
}

func classPath(home string) string {
	return filepath.Join(home, "classes") + string(os.PathListSeparator) + filepath.Join(home, "lib", "*")
}

func assembleRocketMQ(ctx context.Context, dir string, version Version, sources map[string]string) error {
	maven, _, err := findTool(ctx, "mvn", "--version")
	if err != nil {
		return err
	}
	javac, err := findJDKTool(ctx, "javac")
	if err != nil {
		return err
	}
	if err := writeFiles(dir, sources); err != nil {
		return err
	}
	err = runIn(ctx, dir, maven, "--batch-mode", "--quiet", "dependency:copy-dependencies",
		"-Drocketmq.version="+string(version), "-DincludeScope=runtime", "-DoutputDirectory=lib")
	if err != nil {
		return err
	}
	javaSources, err := fs.Glob(os.DirFS(dir), "*.java")
	if err != nil {
		return err
	}
	// The compiler of Java 8 does not create its output folder.
	if err := os.MkdirAll(filepath.Join(dir, "classes"), 0o750); err != nil {
		return err
	}
	// Java 8 byte code keeps the cache valid when the user switches to an older JDK.
	options := []string{"-source", "8", "-target", "8", "-proc:none", "-cp", classPath("."), "-d", "classes"}
	return runIn(ctx, dir, javac, append(options, javaSources...)...)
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
