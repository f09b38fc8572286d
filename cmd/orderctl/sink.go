package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/web"
	"orderflow/internal/webhook"
)

func sinkCommand() *cobra.Command {
	var listen, service, secret string
	var refuse []string
	cmd := &cobra.Command{Use: "sink", Short: "Receive webhooks, check their signatures and print them", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:18090", "the address to listen on")
	cmd.Flags().StringVar(&service, "service", "notification", "the service whose secret to take from the settings")
	cmd.Flags().StringVar(&secret, "secret", "", "the secret; by default the service's, or a new one")
	cmd.Flags().StringSliceVar(&refuse, "refuse", nil, "answer 422 for these `orders`, to see them parked")
	addJSONFlag(cmd)
	cmd.RunE = cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		given := cmp.Or(config.Secret(secret), cfg.Services[service].Webhook.Secret)
		key := cmp.Or(given, webhook.NewSecret())
		sink, err := webhook.NewSink(key, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		sink.Refuse = refuse
		sink.Bodies, _ = cmd.Flags().GetBool("json")
		listener, err := web.Listen(cmd.Context(), "--listen", listen)
		if err != nil {
			return err
		}
		hook := "services." + service + ".webhook."
		fmt.Fprintf(cmd.ErrOrStderr(), "Listening. Start the service with:\n  %s=http://%s\n", config.EnvName(hook+"url"), listener.Addr())
		if given == "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "  %s=%s\n", config.EnvName(hook+"secret"), string(key))
		}
		return web.Serve(cmd.Context(), listener, sink)
	})
	return cmd
}
