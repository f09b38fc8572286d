package devstack

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"orderflow/deploy"
)

const (
	usualNameServerPort = 9876
	usualBrokerPort     = 10911

	// The broker always opens a second port, this far from its own.
	fastChannelDistance = -2

	// Short-lived and lightly loaded programs gain nothing from the optimizing compiler.
	quickCompilerOnly = "-XX:TieredStopAtLevel=1"
)

// ClassPath returns the Java class path of RocketMQ, its client included.
func (s *Stack) ClassPath() string {
	return s.classPath
}

// Admin returns a command that runs Apache's mqadmin against this stack.
// Many of its subcommands exit with 0 even when they fail.
func (s *Stack) Admin(ctx context.Context, args ...string) *exec.Cmd {
	java := s.javaArgs("-Xmx256m", quickCompilerOnly, "org.apache.rocketmq.tools.command.MQAdminStartup")
	cmd := exec.CommandContext(ctx, s.java, append(java, args...)...)
	cmd.Env = childEnv(append(javaEnv(), "NAMESRV_ADDR="+s.NameServerAddr))
	return cmd
}

func (s *Stack) prepareRocketMQ(ctx context.Context, o Options) (err error) {
	if s.java, err = findJDKTool(ctx, "java"); err != nil {
		return err
	}
	if s.classPath, err = fetchRocketMQ(ctx, o.Progress); err != nil {
		return err
	}
	if err := writeFile(s.rocketMQPath("logback.xml"), deploy.LogbackXML); err != nil {
		return err
	}
	if err := s.prepareNameServer(o); err != nil {
		return err
	}
	return s.prepareBroker(o)
}

func (s *Stack) prepareNameServer(o Options) error {
	port, err := freePort(o.preferred(usualNameServerPort))
	if err != nil {
		return err
	}
	conf := s.rocketMQPath("namesrv.conf")
	s.NameServerAddr = loopbackAddr(port)
	s.NameServer = s.newJavaServer("namesrv",
		"-Xmx256m", quickCompilerOnly, "org.apache.rocketmq.namesrv.NamesrvStartup", "-c", conf)
	s.NameServer.readyOnceLogged("boot success")
	return writeFile(conf, properties(map[string]string{"bindAddress": loopback, "listenPort": strconv.Itoa(port)}))
}

func (s *Stack) prepareBroker(o Options) error {
	port, err := freePort(o.preferred(usualBrokerPort), fastChannelDistance)
	if err != nil {
		return err
	}
	settings := map[string]string{
		"bindAddress": loopback,
		"brokerIP1":   loopback,
		"brokerIP2":   loopback,
		"listenPort":  strconv.Itoa(port),
		"namesrvAddr": s.NameServerAddr,
	}
	maps.Copy(settings, o.BrokerSettings)
	conf := s.rocketMQPath("broker.conf")
	s.BrokerAddr = net.JoinHostPort(settings["bindAddress"], settings["listenPort"])
	s.Broker = s.newJavaServer("broker", "-Xms256m", "-Xmx1g",
		// The broker splits its store's path at commas. No clean path holds this instead.
		"-Drocketmq.broker.multiPathSplitter=//",
		"orderflow.LocalBroker", "-c", conf)
	// Otherwise each killed broker leaves a copy of RocksDB's library in the temporary folder.
	s.Broker.Env = append(s.Broker.Env, "ROCKSDB_SHAREDLIB_DIR="+s.rocketMQPath())
	s.Broker.readyOnceLogged("The local broker is ready")
	return writeFile(conf, deploy.BrokerConf+"\n"+properties(settings))
}

func (s *Stack) newJavaServer(name string, args ...string) *Process {
	server := s.newServer(name, s.java, s.javaArgs(args...)...)
	server.Env = javaEnv()
	return server
}

func (s *Stack) javaArgs(args ...string) []string {
	return append([]string{
		"-XX:+IgnoreUnrecognizedVMOptions", // Java 8 does not know the next two.
		"--add-opens=java.base/java.nio=ALL-UNNAMED",
		"--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
		"-XX:+UseParallelGC",
		"-XX:-UsePerfData",           // A killed JVM would leave that file behind.
		"-Dtls.server.mode=disabled", // Making a throwaway certificate would slow every start.
		"-Djava.net.preferIPv4Stack=true",
		"-Duser.home=" + s.rocketMQPath(), // RocketMQ keeps all its files there.
		"-Drocketmq.home.dir=" + s.rocketMQPath(),
		"-Drmq.logback.configurationFile=" + s.rocketMQPath("logback.xml"),
		"-cp", s.classPath,
	}, args...)
}

func (s *Stack) rocketMQPath(names ...string) string {
	return filepath.Join(s.dir, "rocketmq", filepath.Join(names...))
}

// javaEnv lets Java open paths that are not ASCII, which on Linux depends on the locale.
func javaEnv() []string {
	if runtime.GOOS == "linux" {
		return []string{"LC_ALL=C.UTF-8"}
	}
	return nil
}

func properties(settings map[string]string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&text, "%s=%s\n", key, settings[key])
	}
	return text.String()
}
