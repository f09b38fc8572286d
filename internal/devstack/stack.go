// Package devstack runs real RocketMQ name servers and brokers and real Redis servers on this
// machine, on loopback only, for local development, tests and benchmarks.
package devstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const stopGrace = 5 * time.Second

// Options describes a stack. Only Dir is required.
type Options struct {
	// Dir holds the data, logs/NAME.log and NAME.pid. The data survives a restart.
	Dir string
	// RocketMQ is the version to run, if not RocketMQ5.
	RocketMQ Version
	// UsualPorts prefers 6379, 9876 and 10911 where they are free.
	UsualPorts bool
	// NameServers is how many there are, if more than one.
	NameServers int
	// BrokerSettings overrides the shipped settings and addresses.
	BrokerSettings map[string]string
	// SuperUser, if set, makes the brokers enforce ACL 2.0. Admin acts as this user.
	SuperUser User
	// Progress gets a line before any slow step.
	Progress io.Writer
}

func (o Options) preferred(usualPort int) int {
	if o.UsualPorts {
		return usualPort
	}
	return 0
}

// Node is a server and the host:port that it listens on.
type Node struct {
	*Process

	Addr string
}

// Addrs returns the nodes' addresses.
func Addrs(nodes []Node) []string {
	addrs := make([]string, len(nodes))
	for i, node := range nodes {
		addrs[i] = node.Addr
	}
	return addrs
}

// Stack is a Redis, name servers and brokers. Each may be killed and started again, and keeps its address.
type Stack struct {
	// The first server of each kind.
	Redis, NameServer, Broker *Process
	// The addresses that the servers listen on, as host:port.
	RedisAddr, NameServerAddr, BrokerAddr string
	// All RocketMQ servers, the first included.
	NameServers, Brokers []Node

	brokerSettings map[string]string
	dir            string
	lock           *os.File
	java           string
	classPath      string
}

// New claims o.Dir, fetches RocketMQ if needed, picks ports and writes the settings.
// It starts nothing. The caller must call Close.
func New(ctx context.Context, o Options) (*Stack, error) {
	if o.Dir == "" {
		return nil, errors.New("the local stack needs a folder")
	}
	o.RocketMQ = cmp.Or(o.RocketMQ, RocketMQ5)
	if o.RocketMQ == RocketMQ4 && o.SuperUser != (User{}) {
		return nil, fmt.Errorf("RocketMQ %s has no ACL 2.0, and would let everyone in", o.RocketMQ)
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	lock, err := tryLock(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, fmt.Errorf("cannot run a stack in %s: %w", dir, err)
	}
	s := &Stack{dir: dir, lock: lock}
	if err := errors.Join(s.prepareRedis(ctx, o), s.prepareRocketMQ(ctx, o)); err != nil {
		lock.Close()
		return nil, err
	}
	return s, nil
}

func newServer(dir, name, path string, args ...string) *Process {
	return &Process{
		Name:    name,
		Path:    path,
		Args:    args,
		LogFile: filepath.Join(dir, "logs", name+".log"),
		PIDFile: filepath.Join(dir, name+".pid"),
	}
}

// Start starts the servers and returns when all are ready. After an error none is running.
func (s *Stack) Start(ctx context.Context) error {
	// A broker that misses the name server tries again only ten seconds later, so it goes last.
	err := startAll(ctx, slices.Concat([]Node{{s.Redis, s.RedisAddr}}, s.NameServers, s.Brokers))
	if err != nil {
		s.stop()
	}
	return err
}

func startAll(ctx context.Context, nodes []Node) error {
	for _, node := range nodes {
		if err := node.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the servers and releases the folder. End any KeepAlive first.
func (s *Stack) Close() {
	s.stop()
	s.lock.Close()
}

// stop ignores how the servers end: whatever they acknowledged is on disk already.
func (s *Stack) stop() {
	for _, broker := range s.Brokers {
		_ = broker.Stop(stopGrace)
	}
	for _, nameServer := range s.NameServers {
		nameServer.Kill()
	}
	_ = s.Redis.Stop(stopGrace)
}

// Env returns the KEY=value settings that point Orderflow's programs at this stack.
func (s *Stack) Env() []string {
	return []string{
		"ORDERFLOW_REDIS_URL=redis://" + s.RedisAddr,
		"ORDERFLOW_ROCKETMQ_NAME_SERVERS=" + strings.Join(Addrs(s.NameServers), ","),
	}
}
