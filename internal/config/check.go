package config

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"time"
)

// MaxQueues limits rocketmq.queues.
const MaxQueues = 256

var (
	// Environment and service names become parts of group names, Redis keys and variables.
	namePattern  = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)
	topicPattern = regexp.MustCompile(`^[%|a-zA-Z0-9_-]{1,127}$`)

	omitPattern     = regexp.MustCompile(`^(\*|[^.*\[\]]+)(\.(\*|[^.*\[\]]+))*$`)
	bodyPathPattern = regexp.MustCompile(`^(\$|(data|order|items|events)\.(.*\.)?metadata)(\.|$)`)
)

const omitRule = "must list names within the metadata, such as idCard or address.phone; * stands for any whole name"

const topicRule = "must be up to 127 letters, digits, hyphens and underscores"

const nameRule = "must be up to 40 lower-case letters, digits and hyphens, starting with a letter"

// problems collects every bad setting, so that one run reports them all.
type problems []error

func (p *problems) expect(ok bool, key, rule string) {
	if !ok {
		*p = append(*p, fmt.Errorf("%s %s", key, rule))
	}
}

func (p *problems) address(key, address string) {
	_, port, err := net.SplitHostPort(address)
	p.expect(err == nil && port != "", key, "must be host:port")
}

func (p *problems) duration(key string, d time.Duration) {
	p.expect(d >= time.Millisecond, key, "must be 1ms or more")
}

func (p *problems) endpoint(key string, address, secret Secret) {
	if address != "" {
		u, err := url.Parse(string(address))
		p.expect(err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"), key+".url", "must be an http or https URL")
		p.expect(secret != "", key+".secret", "is required with a URL; make one with: echo whsec_$(openssl rand -base64 32)")
	}
}

func (p *problems) webhook(key string, w Webhook) {
	p.endpoint(key, w.URL, w.Secret)
	p.duration(key+".timeout", w.Timeout)
	p.expect(w.Concurrency >= 1, key+".concurrency", "must be 1 or more")
	p.expect(w.Rate >= 0, key+".rate", "must be 0, for no limit, or more")
	for _, path := range w.Omit {
		// A path that matches nothing would let the data through unnoticed.
		p.expect(omitPattern.MatchString(path) && !bodyPathPattern.MatchString(path), key+".omit", omitRule)
	}
}

func (c *Config) check() error {
	var p problems
	p.expect(namePattern.MatchString(c.Env), "env", nameRule)
	p.expect(c.Ordering == PerOrder || c.Ordering == Global, "ordering", "must be order or global")
	p.expect(len(c.RocketMQ.NameServers) > 0, "rocketmq.name_servers", "is required")
	for _, address := range c.RocketMQ.NameServers {
		p.address("rocketmq.name_servers", address)
	}
	p.expect(topicPattern.MatchString(c.RocketMQ.Topic), "rocketmq.topic", topicRule)
	for _, topic := range c.RocketMQ.ExtraTopics {
		p.expect(topicPattern.MatchString(topic), "rocketmq.extra_topics", topicRule)
	}
	p.expect(c.Ordering != Global || len(c.RocketMQ.ExtraTopics) == 0, "rocketmq.extra_topics", "cannot be used with ordering: global")
	c.checkPlainForm(&p)
	for currency, price := range c.Points.MinorUnits {
		p.expect(price >= 0, "points.minor_units."+currency, "must be 0, for no points, or more")
	}
	p.expect(c.Notification.Language == "en" || c.Notification.Language == "zh", "notification.language", "must be en or zh")
	p.expect(c.RocketMQ.Queues >= 1 && c.RocketMQ.Queues <= MaxQueues, "rocketmq.queues", fmt.Sprintf("must be from 1 to %d", MaxQueues))
	p.duration("rocketmq.failover_after", c.RocketMQ.FailoverAfter)
	p.expect((c.RocketMQ.AccessKey == "") == (c.RocketMQ.SecretKey == ""), "rocketmq.access_key", "and rocketmq.secret_key go together")
	p.expect(c.Redis.MinReplicas == nil || *c.Redis.MinReplicas >= 0, "redis.min_replicas", "must be 0 or more")
	p.expect(c.Retention.After >= time.Second, "retention.after", "must be 1s or more")
	p.duration("pay_by.grace", c.PayBy.Grace)
	p.address("http.listen", c.HTTP.Listen)
	p.address("console.listen", c.Console.Listen)
	p.expect(c.Telemetry.SampleRatio >= 0 && c.Telemetry.SampleRatio <= 1, "telemetry.sample_ratio", "must be from 0 to 1")
	p.expect(c.Outbox.Limit >= 1, "outbox.limit", "must be 1 or more")
	p.address("consumer.listen", c.Consumer.Listen)
	p.duration("consumer.grace", c.Consumer.Grace)
	p.expect(c.Consumer.MaxWaiting >= 1, "consumer.max_waiting", "must be 1 or more")
	p.duration("consumer.retry.first", c.Consumer.Retry.First)
	p.expect(c.Consumer.Retry.Max >= c.Consumer.Retry.First, "consumer.retry.max", "must not be below consumer.retry.first")
	p.expect(c.Consumer.Retry.Attempts >= 1, "consumer.retry.attempts", "must be 1 or more")
	p.duration("outbox.sweep_interval", c.Outbox.SweepInterval)
	p.duration("alerts.interval", c.Alerts.Interval)
	p.duration("alerts.after", c.Alerts.After)
	p.endpoint("alerts.webhook", c.Alerts.Webhook.URL, c.Alerts.Webhook.Secret)
	p.expect(c.Log.Format == "text" || c.Log.Format == "json", "log.format", "must be text or json")
	for _, name := range slices.Sorted(maps.Keys(c.Services)) {
		key, s := "services."+name, c.Services[name]
		p.expect(namePattern.MatchString(name), key+": the name", nameRule)
		p.expect(!s.Enabled || s.Custom || s.Webhook.URL != "" || slices.Contains(BuiltInServices, name),
			key, fmt.Sprintf("is not one of %v, so it needs webhook.url, or custom: true", BuiltInServices))
		p.webhook(key+".webhook", s.Webhook)
	}
	return errors.Join(p...)
}

// CheckExposure refuses a server that other machines could use without a
// token. The section is the server's name in the settings.
func (s Server) CheckExposure(section string) error {
	host, _, _ := net.SplitHostPort(s.Listen) // checked on loading
	ip, err := netip.ParseAddr(host)
	if loopback := host == "localhost" || err == nil && ip.IsLoopback(); loopback || s.Token != "" || s.AllowNoToken {
		return nil
	}
	return fmt.Errorf("%[1]s.listen is %[2]s, which other machines can reach: set %[1]s.token, or waive it with %[1]s.allow_no_token", section, s.Listen)
}
