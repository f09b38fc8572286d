package ops

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/store"
	"orderflow/internal/webhook"
)

const (
	// A broker deletes expired files early from 75%, and refuses writes from 90%.
	diskWarning = 0.8
	// maxSkew is well within the five minutes that receivers allow a signature.
	maxSkew     = 30 * time.Second
	dialTimeout = 5 * time.Second
)

// Finding is the result of one check.
type Finding struct {
	Check   string `json:"check"`
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

type doctor struct {
	cfg      *config.Config
	admin    *mq.Admin
	findings []Finding
}

// Doctor checks a deployment, and changes nothing. Checks that depend on one
// that failed are left out.
func Doctor(ctx context.Context, cfg *config.Config) []Finding {
	d := &doctor{cfg: cfg, admin: mq.NewAdmin(cfg.RocketMQ)}
	defer d.admin.Close()
	db := d.checkRedis(ctx)
	if reached := d.checkBrokers(ctx); db != nil {
		defer db.Close()
		if d.checkClocks(ctx, db); reached {
			d.checkLayout(ctx, db)
		}
	}
	for _, name := range cfg.EnabledServices() {
		d.checkWebhook(ctx, "services."+name+".webhook", cfg.Services[name].Webhook.URL, cfg.Services[name].Webhook.Secret)
	}
	d.checkWebhook(ctx, "alerts.webhook", cfg.Alerts.Webhook.URL, cfg.Alerts.Webhook.Secret)
	return d.findings
}

func (d *doctor) check(name string, err error, fix string) bool {
	f := Finding{Check: name, OK: err == nil}
	if err != nil {
		f.Problem, f.Fix = err.Error(), fix
	}
	d.findings = append(d.findings, f)
	return f.OK
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (d *doctor) checkRedis(ctx context.Context) *store.DB {
	settings := d.cfg.Redis
	settings.AcceptWeakDurability = true // to get at the other checks
	conn, err := store.Dial(settings, d.cfg.Env)
	if err == nil {
		err = conn.Ping(ctx).Err()
	}
	if !d.check("Redis", err, "start Redis, or correct redis.url") {
		return nil
	}
	weak, err := conn.Weaknesses(ctx)
	d.check("Redis persistence and eviction", cmp.Or(err, unless(len(weak) == 0, "%s", strings.Join(weak, ", "))),
		"in redis.conf, set appendonly yes, appendfsync always and maxmemory-policy noeviction")
	used, err := conn.MemoryUse(ctx)
	d.check("Redis memory", cmp.Or(err, unless(used < memoryWarning, "%.0f%% is used", 100*used)), memoryRemedy)
	db, err := conn.Open(ctx)
	if err == nil {
		err = db.Layout().Fits(d.cfg)
	}
	if !d.check("layout", err, "run orderctl setup, with the settings of the deployment") {
		_ = conn.Close()
		return nil
	}
	return db
}

func (d *doctor) checkBrokers(ctx context.Context) (reached bool) {
	for _, address := range d.cfg.RocketMQ.NameServers {
		reached = d.check("name server "+address, d.admin.CheckNameServer(ctx, address), "start it, or correct rocketmq.name_servers") || reached
	}
	if !reached {
		return false
	}
	brokers, err := d.admin.Brokers(ctx)
	reached = d.check("brokers", err, "start a broker whose namesrvAddr names this name server")
	for _, broker := range brokers {
		settings, err := d.admin.Settings(ctx, broker)
		fix := "set brokerIP1 to an address that this machine can reach"
		if errors.Is(err, mq.ErrDenied) {
			fix = "give rocketmq.access_key and rocketmq.secret_key of a user who may read the broker's settings"
		} else if errors.Is(err, mq.ErrUnsupported) {
			fix = "use RocketMQ 4.9 or 5, and connect to the brokers themselves, not through the proxy"
		}
		if !d.check(broker+" address", err, fix) {
			reached = false
			continue
		}
		for _, want := range [][3]string{{"flush mode", "flushDiskType", "SYNC_FLUSH"}, {"keeps unread messages", "cleanFileForciblyEnable", "false"}} {
			d.check(broker+" "+want[0], unless(settings[want[1]] == want[2], "%s is %s", want[1], settings[want[1]]),
				fmt.Sprintf("in broker.conf, set %s=%s", want[1], want[2]))
		}
		used, err := d.admin.DiskUse(ctx, broker)
		d.check(broker+" disk", cmp.Or(err, unless(used < diskWarning, "%.0f%% is used, and at 90%% it refuses writes", 100*used)),
			"free some space, or lower fileReservedTime")
	}
	return reached
}

func (d *doctor) checkLayout(ctx context.Context, db *store.DB) {
	layout := db.Layout()
	d.check("topic "+layout.Topic(), d.admin.Check(ctx, layout.Queues), "start every broker, and run orderctl setup")
	for broker := range naming.ByBroker(layout.Active()) {
		groups, err := d.admin.Groups(ctx, broker)
		for _, group := range layout.Readers(d.cfg.Env, d.cfg.EnabledServices(), layout.Topic()) {
			err = cmp.Or(err, unless(slices.Contains(groups, group), "%s is missing", group))
		}
		d.check(broker+" groups", err, "run orderctl setup")
	}
	if d.cfg.PlainForm.Enabled || len(layout.IntakeTopics) > 0 {
		_, err := d.admin.Routes(ctx, layout.IntakeTopics)
		d.check("plain form", cmp.Or(intake.CheckSettings(d.cfg, layout), err), "give every program the same plain_form settings, and run orderctl setup")
	}
}

func (d *doctor) checkClocks(ctx context.Context, db *store.DB) {
	processes, err := db.Processes(ctx)
	now, clockErr := db.Now(ctx)
	err = cmp.Or(err, clockErr)
	for _, p := range append(processes, store.Process{Instance: "this machine", ClockAhead: int64(event.TimeOf(time.Now()) - now)}) {
		skew := time.Duration(p.ClockAhead) * time.Millisecond
		err = cmp.Or(err, unless(skew.Abs() < maxSkew, "%s is %s off Redis's clock", p.Instance, skew.Abs().Round(time.Second)))
	}
	d.check("clocks", err, "run NTP on every host; receivers refuse signatures that are minutes old")
}

// checkWebhook only connects. A call would be an event that never happened.
func (d *doctor) checkWebhook(ctx context.Context, key string, address, secret config.Secret) {
	if address == "" {
		return
	}
	_, err := webhook.NewSigner(secret)
	d.check(key+".secret", err, "use the receiver's secret")

	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	u, _ := url.Parse(string(address)) // checked on loading
	dial := new(net.Dialer).DialContext
	if u.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if d.check(key+".url", err, "start the receiver, or correct the URL") {
		_ = conn.Close()
	}
}
