// Package dev runs all of Orderflow on this machine, for trying and developing it.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/telemetry"
)

const startTimeout = 2 * time.Minute

// Options say where and how much to run.
type Options struct {
	Dir       string
	InfraOnly bool
	// Config holds the user's settings, which Args and the environment pass on
	// to the programs.
	Config *config.Config
	Args   []string
	Out    io.Writer
}

// session is one run.
type session struct {
	Options

	binDir string
	// env points the programs at this stack.
	env      []string
	programs []*devstack.Process
}

// Run starts everything, keeps it running until ctx ends, and stops it.
func Run(ctx context.Context, options Options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s := &session{Options: options, binDir: filepath.Dir(self)}
	stack, err := devstack.New(ctx, devstack.Options{Dir: s.Dir, UsualPorts: true, Progress: s.Out})
	if err != nil {
		return err
	}
	defer stack.Close()
	if err := os.RemoveAll(s.envFile()); err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "Starting Redis and RocketMQ in %s\n", s.Dir)
	if err := stack.Start(ctx); err != nil {
		return err
	}
	stopGateway, err := s.startGateway(ctx)
	if err != nil {
		return err
	}
	defer stopGateway()
	defer s.stopPrograms()
	if err := s.start(ctx, stack); err != nil {
		return err
	}
	s.keepAlive(ctx, append([]*devstack.Process{stack.Redis, stack.NameServer, stack.Broker}, s.programs...))
	fmt.Fprintln(s.Out, "Stopping")
	return nil
}

func (s *session) start(ctx context.Context, stack *devstack.Stack) error {
	if err := s.chooseAddresses(stack); err != nil {
		return err
	}
	if err := s.setup(ctx); err != nil {
		return err
	}
	// Only now, because a migration takes as long as there is data.
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if s.InfraOnly {
		fmt.Fprintf(s.Out, "Redis is at %s and the name server at %s. Their settings are in %s. Ctrl-C stops them.\n",
			stack.RedisAddr, stack.NameServerAddr, s.envFile())
		return s.writeEnv()
	}
	if err := s.startPrograms(ctx); err != nil {
		return err
	}
	if err := s.showSample(ctx); err != nil {
		return err
	}
	return s.writeEnv()
}

func (s *session) chooseAddresses(stack *devstack.Stack) error {
	s.env = append(append(stack.Env(), s.env...), config.EnvName("env")+"="+s.Config.Env)
	return errors.Join(
		s.chooseAddress("http.listen", &s.Config.HTTP.Listen),
		s.chooseAddress("console.listen", &s.Config.Console.Listen),
	)
}

// chooseAddress keeps an address that the user has set.
func (s *session) chooseAddress(key string, listen *string) (err error) {
	if *listen == config.Default(key) {
		*listen, err = devstack.FreeAddr(int(netip.MustParseAddrPort(*listen).Port()))
	}
	s.env = append(s.env, config.EnvName(key)+"="+*listen)
	return err
}

func (s *session) consoleURL() string { return api.ClientOf(s.Config.Console).URL }

func (s *session) client() api.Client { return api.ClientOf(s.Config.HTTP) }

func (s *session) envFile() string { return filepath.Join(s.Dir, "env") }

// writeEnv renames the file into place, since others wait for it to appear.
func (s *session) writeEnv() error {
	draft := s.envFile() + ".new"
	if err := os.WriteFile(draft, []byte(strings.Join(s.env, "\n")+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.envFile())
}

// program describes one of our programs, which are beside this one.
func (s *session) program(name, binary string, args ...string) *devstack.Process {
	return &devstack.Process{
		Name: name, Path: filepath.Join(s.binDir, binary), Args: append(args, s.Args...), Env: slices.Concat(os.Environ(), s.env),
		LogFile: filepath.Join(s.Dir, "logs", name+".log"), PIDFile: filepath.Join(s.Dir, name+".pid"),
	}
}

func probe(url string) func(context.Context) error {
	return func(ctx context.Context) error { return telemetry.Probe(ctx, url) }
}

func (s *session) keepAlive(ctx context.Context, processes []*devstack.Process) {
	var keepers sync.WaitGroup
	for _, p := range processes {
		keepers.Go(func() { p.KeepAlive(ctx, func(err error) { fmt.Fprintln(s.Out, err) }) })
	}
	keepers.Wait()
}
