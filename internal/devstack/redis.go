package devstack

import (
	"context"
	"path/filepath"
	"strconv"

	"orderflow/deploy"
)

const usualRedisPort = 6379

// NewRedis prepares a Redis on its own in dir, and returns it with its address.
// It does not start it.
func NewRedis(ctx context.Context, dir string) (*Process, string, error) {
	s := &Stack{dir: dir}
	err := s.prepareRedis(ctx, Options{})
	return s.Redis, s.RedisAddr, err
}

func (s *Stack) prepareRedis(ctx context.Context, o Options) error {
	server, err := findRedis(ctx)
	if err != nil {
		return err
	}
	port, err := freePort(o.preferred(usualRedisPort))
	if err != nil {
		return err
	}
	dataDir := filepath.Join(s.dir, "redis")
	conf := filepath.Join(dataDir, "redis.conf")
	if err := writeFile(conf, deploy.RedisConf); err != nil {
		return err
	}
	s.RedisAddr = loopbackAddr(port)
	s.Redis = s.newServer("redis", server, conf, "--bind", loopback, "--port", strconv.Itoa(port), "--dir", dataDir)
	s.Redis.Env = []string{"LC_ALL=C"} // Redis refuses to start in a locale that is not installed.
	s.Redis.readyOnceLogged("Ready to accept connections")
	return nil
}
