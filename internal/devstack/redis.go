package devstack

import (
	"context"
	"fmt"
	"path/filepath"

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

// NewSecureRedis is NewRedis for a server that speaks only TLS, and only to the user.
func NewSecureRedis(ctx context.Context, dir string, user User, certFile, keyFile string) (Node, error) {
	return newRedisNode(ctx, dir, "redis", 0, func(port int) string {
		return deploy.RedisConf + fmt.Sprintf(`
port 0
tls-port %d
tls-cert-file %q
tls-key-file %q
tls-auth-clients no
user default off
user %s on >%s ~* +@all
`, port, certFile, keyFile, user.Name, user.Password)
	})
}

func (s *Stack) prepareRedis(ctx context.Context, o Options) error {
	node, err := newRedisNode(ctx, s.dir, "redis", o.preferred(usualRedisPort), func(int) string { return deploy.RedisConf })
	s.Redis, s.RedisAddr = node.Process, node.Addr
	return err
}

// newRedisNode keeps the settings in a file, where Sentinel records a node's changes of role.
func newRedisNode(ctx context.Context, dir, name string, preferredPort int, settings func(port int) string) (Node, error) {
	path, err := findRedis(ctx)
	if err != nil {
		return Node{}, err
	}
	port, err := freePort(preferredPort)
	if err != nil {
		return Node{}, err
	}
	dataDir := filepath.Join(dir, name)
	conf := filepath.Join(dataDir, "redis.conf")
	server := newServer(dir, name, path, conf, "--bind", loopback, "--dir", dataDir)
	server.Env = []string{"LC_ALL=C"} // Redis refuses to start in a locale that is not installed.
	server.readyOnceLogged("Ready to accept connections")
	return Node{server, loopbackAddr(port)}, writeFile(conf, fmt.Sprintf("port %d\n%s\n", port, settings(port)))
}
