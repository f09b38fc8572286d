package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/spf13/cobra"

	"orderflow/internal/api"
	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/display"
	"orderflow/internal/ops"
)

func sendCommand() *cobra.Command {
	var upload ops.Upload
	cmd := &cobra.Command{
		Use:   "send [FILE]",
		Short: "Submit commands from JSON Lines, an array or standard input; safe to repeat",
		Args:  cobra.MaximumNArgs(1),
	}
	client := addClientFlag(cmd)
	addJSONFlag(cmd)
	cmd.Flags().BoolVar(&upload.Backfill, "backfill", false, "these steps were taken before Orderflow came: make no calls and no messages")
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
		upload.Client = client(cfg)
		upload.Failed = func(f ops.LineFailure) { bar.say("line %d: %s", f.Line, f.Detail) }
		result, err := upload.Run(cmd.Context(), io.TeeReader(input, bar))
		bar.stop()
		if err == nil && result.Failed > 0 {
			err = fmt.Errorf("%s failed", display.Count(result.Failed, "command"))
		}
		if err == nil && result.Accepted+result.Duplicates == 0 {
			err = errors.New("the input holds no commands")
		}
		return errors.Join(err, report(cmd, result, func(p printer, r ops.UploadResult) {
			p.line("%d accepted, %d already there, %d failed", r.Accepted, r.Duplicates, r.Failed)
		}))
	})
	return cmd
}

// addClientFlag adds --url, and returns what makes the client.
func addClientFlag(cmd *cobra.Command) func(*config.Config) api.Client {
	url := cmd.Flags().String("url", "", "the producer's URL; by default, http.listen on this machine")
	return func(cfg *config.Config) api.Client {
		client := api.ClientOf(cfg.HTTP)
		client.URL = cmp.Or(strings.TrimSuffix(*url, "/"), client.URL)
		return client
	}
}
