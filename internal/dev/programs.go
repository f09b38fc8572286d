package dev

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/service/notification"
)

const stopMargin = 5 * time.Second

func (s *session) setup(ctx context.Context) error {
	p := s.program("setup", "orderctl", "setup")
	cmd := exec.CommandContext(ctx, p.Path, p.Args...)
	// Its log tells of a migration, and of whatever it waits for.
	cmd.Env, cmd.Stderr = p.Env, s.Out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("setup failed: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

func (s *session) startPrograms(ctx context.Context) error {
	fmt.Fprintf(s.Out, "Starting the producer, the console and the services %v\n", s.Config.EnabledServices())
	producer := s.program("producer", "producer")
	producer.Ready = probe(s.client().URL)
	console := s.program("console", "orderctl", "console")
	console.Ready = probe(s.consoleURL())
	s.programs = append(s.programs, producer, console)
	for _, service := range s.Config.EnabledServices() {
		if s.Config.Services[service].Custom {
			continue
		}
		names := []string{service}
		if service == notification.Name { // to show that replicas share the work
			names = append(names, service+"-2")
		}
		for _, name := range names {
			if err := s.addConsumer(name, service); err != nil {
				return err
			}
		}
	}
	starts, ctx := errgroup.WithContext(ctx)
	for _, p := range s.programs {
		starts.Go(func() error { return p.Start(ctx) })
	}
	return starts.Wait()
}

func (s *session) addConsumer(name, service string) error {
	address, err := devstack.FreeAddr(0)
	p := s.program(name, "consumer", "--service", service)
	p.Env, p.Ready = append(p.Env, config.EnvName("consumer.listen")+"="+address), probe("http://"+address)
	s.programs = append(s.programs, p)
	return err
}

func (s *session) stopPrograms() {
	var stops sync.WaitGroup
	for _, p := range s.programs {
		stops.Go(func() { _ = p.Stop(s.Config.Consumer.Grace + stopMargin) }) // its log has any complaint
	}
	stops.Wait()
}
