package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/ops"
	"orderflow/internal/store"
)

// addClientFlag adds --url, and returns what makes the client.
func addClientFlag(cmd *cobra.Command) func(*config.Config) api.Client {
	url := cmd.Flags().String("url", "", "the producer's URL; by default, http.listen on this machine")
	return func(cfg *config.Config) api.Client {
		client := api.ClientOf(cfg.HTTP)
		client.URL = cmp.Or(strings.TrimSuffix(*url, "/"), client.URL)
		return client
	}
}

func addSelectionFlags(cmd *cobra.Command, s *ops.Selection) {
	cmd.Flags().StringVar(&s.OrderID, "order", "", "only this order")
	cmd.Flags().Var((*timeFlag)(&s.From), "from", "only events since this time, or this long ago")
	cmd.Flags().Var((*timeFlag)(&s.To), "to", "only events before this time, or this long ago")
}

// timeFlag is a time with a zone, or a duration before now.
type timeFlag event.Time

func (*timeFlag) Type() string   { return "time" }
func (*timeFlag) String() string { return "" }

func (t *timeFlag) Set(text string) error {
	if ago, err := time.ParseDuration(text); err == nil {
		*t = timeFlag(event.TimeOf(time.Now().Add(-ago.Abs())))
		return nil
	}
	if err := (*event.Time)(t).UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%w, or a duration such as 2h", err)
	}
	return nil
}

// addOperatorFlags adds the flags that fill the audit log's who and why.
func addOperatorFlags(cmd *cobra.Command, by *store.Operator) {
	name := fmt.Sprint("uid ", os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname() // the name alone will do
	cmd.Flags().StringVar(&by.Name, "by", name+"@"+host, "who does this, for the audit log")
	cmd.Flags().StringVar(&by.Reason, "reason", "", "why, for the audit log")
}
