package store

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
)

func TestURLs(t *testing.T) {
	for text, want := range map[config.Secret]redis.UniversalOptions{
		"redis://host":                                      {Addrs: []string{"host:6379"}},
		"redis://u:p%40s/s@w@[::1]:1/2":                     {Addrs: []string{"[::1]:1"}, Username: "u", Password: "p@s/s@w", DB: 2},
		"redis+cluster://:pw@a:1,b":                         {Addrs: []string{"a:1", "b:6379"}, Password: "pw", IsClusterMode: true},
		"redis+sentinel://a,b:2/main/1?sentinel_password=s": {Addrs: []string{"a:26379", "b:2"}, MasterName: "main", DB: 1, SentinelPassword: "s"},
	} {
		got, err := parseURL(config.Redis{URL: text})
		require.NoError(t, err, string(text))
		assert.Equal(t, want, *got)
	}
	for _, text := range []config.Secret{"host:6379", "redis://:hush@a,b", "redis+sentinel://:hush@a", "rediss://:hush@a?skip_verify=true", "redis://:hush%@a"} {
		_, err := parseURL(config.Redis{URL: text})
		require.ErrorContains(t, err, "redis.url must be like")
		assert.NotContains(t, err.Error(), "hush")
	}
}
