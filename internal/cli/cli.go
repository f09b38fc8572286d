// Package cli holds what the three programs share: settings, logs, signals and
// exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
)

// version is set when a release is built.
var version = "dev"

// Main runs a program and exits. The first SIGTERM or Ctrl-C ends the command's
// context; a second one ends the process.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	config.AddFlags(root.PersistentFlags())
	root.Version = fmt.Sprintf("%s (data format %d, event version %d)", version, store.Format, event.Version)
	root.SilenceUsage, root.SilenceErrors = true, true
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
		exit, _ := errors.AsType[ExitError](err)
		os.Exit(max(1, exit.Code))
	}
}

// ExitError ends a program with an exit code other than 1.
type ExitError struct {
	Err  error
	Code int
}

func (e ExitError) Error() string { return e.Err.Error() }

// Run is a command's body, given the settings.
type Run func(cmd *cobra.Command, args []string, cfg *config.Config) error

// Configured loads the settings and sets up logging before it runs a command.
func Configured(run Run) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load(cmd.Flags())
		if err != nil {
			return err
		}
		slog.SetDefault(telemetry.NewLogger(cmd.ErrOrStderr(), cfg.Log))
		return run(cmd, args, cfg)
	}
}

// Daemon is Configured for a command that runs until it is told to stop, for
// which that is no error.
func Daemon(run Run) func(*cobra.Command, []string) error {
	return Configured(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
		if err := run(cmd, args, cfg); cmd.Context().Err() == nil || !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
}
