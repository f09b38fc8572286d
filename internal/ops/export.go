package ops

import (
	"context"
	"io"
)

// Export writes the selected events as JSON Lines of CloudEvents, each order's in sequence.
func (d *Deployment) Export(ctx context.Context, s Selection, out io.Writer, progress func(events int)) error {
	return d.eachPicked(ctx, s, func(page []picked) error {
		var lines []byte
		for _, p := range page {
			if !p.context {
				lines = append(append(lines, p.message.Body...), '\n')
				progress(1)
			}
		}
		_, err := out.Write(lines)
		return err
	})
}
