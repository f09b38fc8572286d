package naming

import "strconv"

const clusterSlots = 16384

// HashTags returns a Redis hash tag for each of n shards. Their slots are
// evenly spaced, so a cluster's masters get equal shares of the shards.
func HashTags(n int) []string {
	tags := make([]string, n)
	width := clusterSlots / n
	for candidate, missing := 0, n; missing > 0; candidate++ {
		tag := strconv.Itoa(candidate)
		shard, within := slot(tag)/width, slot(tag)%width
		central := within >= width*3/8 && within <= width*5/8
		if central && shard < n && tags[shard] == "" {
			tags[shard] = tag
			missing--
		}
	}
	return tags
}

// slot is Redis Cluster's key slot: CRC-16/XMODEM modulo the slot count.
func slot(tag string) int {
	var crc uint16
	for _, b := range []byte(tag) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % clusterSlots
}
