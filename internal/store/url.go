package store

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/config"
)

// The standard parser refuses a list of hosts, and its errors repeat the password.
var urlPattern = regexp.MustCompile(`^redis(s?)(?:\+(sentinel|cluster))?://(?:(.*)@)?([^/?@]+)/?([^?@]*)(?:\?(.*))?$`)

var errBadURL = errors.New("redis.url must be like redis://user:password@host:6379/0, redis+sentinel://host:26379,host:26379/master " +
	"or redis+cluster://host:6379,host:6379, with rediss for TLS")

func parseURL(settings config.Redis) (*redis.UniversalOptions, error) {
	parts := urlPattern.FindStringSubmatch(string(settings.URL))
	if parts == nil {
		return nil, errBadURL
	}
	secure, mode, userInfo, hosts, path := parts[1] != "", parts[2], parts[3], strings.Split(parts[4], ","), parts[5]
	options := &redis.UniversalOptions{IsClusterMode: mode == "cluster"}
	port := "6379"
	if mode == "sentinel" {
		port = "26379"
		options.MasterName, path, _ = strings.Cut(path, "/")
	}
	for _, host := range hosts {
		address := url.URL{Host: host}
		options.Addrs = append(options.Addrs, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)))
	}
	user, password, _ := strings.Cut(userInfo, ":")
	query, err := url.ParseQuery(parts[6])
	options.SentinelUsername, options.SentinelPassword = query.Get("sentinel_username"), query.Get("sentinel_password")
	query.Del("sentinel_username")
	query.Del("sentinel_password")
	errs := []error{err, nil, nil, nil}
	options.Username, errs[1] = url.PathUnescape(user)
	options.Password, errs[2] = url.PathUnescape(password)
	options.DB, errs[3] = strconv.Atoi(cmp.Or(path, "0"))
	if cmp.Or(errs...) != nil || len(query) > 0 || mode == "" && len(hosts) > 1 ||
		mode == "sentinel" && options.MasterName == "" || mode == "cluster" && options.DB != 0 {
		return nil, errBadURL
	}
	if !secure && settings.CAFile != "" {
		return nil, errors.New("redis.ca_file is set, but redis.url does not start with rediss")
	}
	if secure {
		options.TLSConfig, err = tlsConfig(settings.CAFile)
	}
	return options, err
}

// tlsConfig always verifies the server: against the file, or the system's authorities.
func tlsConfig(caFile string) (*tls.Config, error) {
	verified := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return verified, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("redis.ca_file: %w", err)
	}
	if verified.RootCAs = x509.NewCertPool(); !verified.RootCAs.AppendCertsFromPEM(pem) {
		return nil, errors.New("redis.ca_file holds no certificate in PEM form")
	}
	return verified, nil
}
