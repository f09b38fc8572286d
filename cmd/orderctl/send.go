package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/display"
	"orderflow/internal/upload"
)

func sendCommand() *cobra.Command {
	var job upload.Upload
	cmd := &cobra.Command{
		Use:   "send [FILE]",
		Short: "Submit commands from JSON Lines, an array or standard input; safe to repeat",
		Args:  cobra.MaximumNArgs(1),
	}
	client := addClientFlag(cmd)
	addJSONFlag(cmd)
	cmd.Flags().BoolVar(&job.Backfill, "backfill", false, "these steps were taken before Orderflow came: make no calls and no messages")
	cmd.RunE = cli.Configured(func(cmd *cobra.Command, args []string, cfg *config.Config) (err error) {
		input := os.Stdin
		if len(args) > 0 && args[0] != "-" {
			if input, err = os.Open(args[0]); err != nil {
				return err
			}
			defer input.Close()
		}
		info, err := input.Stat()
		if err != nil {
			return err
		}
		bar := startBar("sending", info.Size(), progress.UnitsBytes)
		job.Client = client(cfg)
		job.Failed = func(f upload.LineFailure) { bar.say("line %d: %s", f.Line, f.Detail) }
		result, err := job.Run(cmd.Context(), io.TeeReader(input, bar))
		bar.stop()
		if err == nil && result.Failed > 0 {
			err = fmt.Errorf("%s failed", display.Count(result.Failed, "command"))
		}
		if err == nil && result.Accepted+result.Duplicates == 0 {
			err = errors.New("the input holds no commands")
		}
		return errors.Join(err, report(cmd, result, func(p printer, r upload.Result) {
			p.line("%d accepted, %d already there, %d failed", r.Accepted, r.Duplicates, r.Failed)
		}))
	})
	return cmd
}
