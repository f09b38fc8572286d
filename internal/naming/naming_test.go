package naming

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTimestampIDsSpreadEvenly(t *testing.T) {
	counts := make([]int, 16)
	for i := range 16_000 {
		counts[Shard(fmt.Sprint(2027010200000+16*i), 16)]++
	}
	for _, n := range counts {
		assert.InDelta(t, 1000, n, 150)
	}
}

// Stored orders would be lost if this changed. XXH64("a") is d24ec4f1a98c6e5b.
func TestTheShardHashIsFixed(t *testing.T) {
	assert.Equal(t, 0x5b, Shard("a", 256))
}

func TestSlotIsRedisClusters(t *testing.T) {
	assert.Equal(t, 0x31c3, slot("123456789"), "the check value in the cluster specification")
}

func TestHashTagsShareOutEvenly(t *testing.T) {
	for _, shards := range []int{1, 16, 24, 256} {
		for masters := 1; masters <= min(shards, 8); masters++ {
			counts := make([]int, masters)
			for _, tag := range HashTags(shards) {
				counts[slot(tag)*masters/clusterSlots]++
			}
			for _, n := range counts {
				assert.InDelta(t, float64(shards)/float64(masters), n, 1, "%d shards on %d masters", shards, masters)
			}
		}
	}
}
