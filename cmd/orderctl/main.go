// Command orderctl sets up, runs and inspects an Orderflow deployment.
package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/cli"
)

func main() {
	root := &cobra.Command{Use: "orderctl", Short: "Set up, run and inspect Orderflow"}
	root.AddCommand(
		devCommand(), setupCommand(), readyCommand(),
		statusCommand(), traceCommand(), auditCommand(), doctorCommand(),
		parkedCommand(), pauseCommand(true), pauseCommand(false), reconcileCommand(), replayCommand(), exportCommand(),
		sendCommand(), mappingCommand(), loadCommand(), sinkCommand(), consoleCommand(),
	)
	cli.Main(root)
}
