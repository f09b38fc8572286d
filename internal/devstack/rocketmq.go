package devstack

import (
	"context"
	"fmt"
	"maps"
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
	java := s.javaArgs("-Xmx256m", quickCompilerOnly, "-Djava.io.tmpdir="+s.rocketMQPath(), "org.apache.rocketmq.tools.command.MQAdminStartup")
	cmd := exec.CommandContext(ctx, s.java, append(java, args...)...)
	cmd.Env = childEnv(append(javaEnv(), "NAMESRV_ADDR="+s.nameServerList()))
	return cmd
}

func (s *Stack) prepareRocketMQ(ctx context.Context, o Options) (err error) {
	if s.java, err = findJDKTool(ctx, "java"); err != nil {
		return err
	}
	if s.classPath, err = fetchRocketMQ(ctx, o.RocketMQ, o.Progress); err != nil {
		return err
	}
	// RocketMQ 5 is told of the first. The programs of 4.9 each insist on one of the others.
	for _, name := range []string{"logback.xml", "conf/logback_namesrv.xml", "conf/logback_broker.xml", "conf/logback_tools.xml"} {
		if err := writeFile(s.rocketMQPath(name), deploy.LogbackXML); err != nil {
			return err
		}
	}
	for n := range max(1, o.NameServers) {
		if err := s.addNameServer(numbered("namesrv", n), o.preferred(usualNameServerPort)); err != nil {
			return err
		}
	}
	access, err := s.prepareAccess(o.SuperUser)
	if err != nil {
		return err
	}
	s.brokerSettings = merged(access, o.BrokerSettings)
	broker, err := s.addBroker("broker", s.rocketMQPath(), o.preferred(usualBrokerPort), nil)
	s.NameServer, s.NameServerAddr = s.NameServers[0].Process, s.NameServers[0].Addr
	s.Broker, s.BrokerAddr = broker.Process, broker.Addr
	return err
}

// numbered leaves the first of a kind without a number.
func numbered(name string, index int) string {
	if index == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, index+1)
}

func (s *Stack) addNameServer(name string, preferredPort int) error {
	port, err := freePort(preferredPort)
	if err != nil {
		return err
	}
	conf := s.rocketMQPath(name + ".conf")
	server := s.newJavaServer(name, "-Xmx256m", quickCompilerOnly, "orderflow.LocalNameServer", "-c", conf)
	server.readyOnceLogged("boot success")
	s.NameServers = append(s.NameServers, Node{server, loopbackAddr(port)})
	return writeFile(conf, properties(map[string]string{"bindAddress": loopback, "listenPort": strconv.Itoa(port)}))
}

// nameServerList returns the name servers as RocketMQ's own programs take them.
func (s *Stack) nameServerList() string { return strings.Join(Addrs(s.NameServers), ";") }

func (s *Stack) newJavaServer(name string, args ...string) *Process {
	server := newServer(s.dir, name, s.java, s.javaArgs(args...)...)
	server.Env = javaEnv()
	return server
}

func (s *Stack) javaArgs(args ...string) []string {
	return append([]string{
		"-XX:+IgnoreUnrecognizedVMOptions", // Java 8 does not know the --add options.
		"--add-opens=java.base/java.nio=ALL-UNNAMED",
		"--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED", // RocketMQ 4.9 unmaps files through it.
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
