//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

const chartPath = "../docs/throughput.svg"

// drawChart draws a pair of bars for each comparison.
func drawChart(t *testing.T, all series) {
	const left, width, rowHeight, top = 220, 380, 52, 44
	var most float64
	for _, rates := range all {
		most = max(most, median(rates))
	}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="13" fill="#1f2937">
<rect width="100%%" height="100%%" rx="8" fill="#fff"/>
<text x="16" y="26" font-weight="bold">Events a second: <tspan fill="#2563eb">Orderflow</tspan> and <tspan fill="#6b7280">the stock recipe</tspan></text>
`, top+rowHeight*len(comparisons))
	for i, c := range comparisons {
		y, ours, stock := top+i*rowHeight, median(all[c.ours]), median(all[c.stock])
		bar := func(y int, rate float64, colour, note string) {
			length := int(width * rate / most)
			svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%d" height="18" fill="%s"/><text x="%d" y="%d">%.0f%s</text>`+"\n",
				left, y, length, colour, left+length+6, y+14, rate, note)
		}
		svg = fmt.Appendf(svg, `<text x="16" y="%d">%s</text>`+"\n", y+24, c.title)
		bar(y, ours, "#2563eb", fmt.Sprintf(" (%.1f times)", ours/stock))
		bar(y+20, stock, "#9ca3af", "")
	}
	require.NoError(t, os.WriteFile(chartPath, append(svg, "</svg>\n"...), 0o644))
}
