package rig

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/event"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

// Settings are keys and values as in the settings file.
type Settings map[string]string

// Deployment is one environment. Unless its settings say otherwise it has a
// topic of its own, so that tests can share servers.
type Deployment struct {
	T        testing.TB
	Stack    *devstack.Stack
	Settings Settings
	Services []string
	// DB and Admin are for looking behind the programs. DB is set by SetUp.
	DB    *store.DB
	Admin *mq.Admin

	Replicas []*Replica
	dir      string
}

var deployments atomic.Int64

// Plan returns a deployment that is not set up yet.
func Plan(t testing.TB, stack *devstack.Stack, settings Settings) *Deployment {
	env := fmt.Sprintf("t%d", deployments.Add(1))
	d := &Deployment{T: t, Stack: stack, Services: slices.Clone(config.BuiltInServices), dir: Dir(t), Settings: Settings{
		"env": env, "rocketmq.topic": env + "-events",
		"redis.url": "redis://" + stack.RedisAddr, "rocketmq.name_servers": strings.Join(devstack.Addrs(stack.NameServers), ","),
	}}
	maps.Copy(d.Settings, settings)
	d.Services = slices.DeleteFunc(d.Services, func(name string) bool { return d.Settings["services."+name+".enabled"] == "false" })
	for key := range d.Settings {
		if parts := strings.Split(key, "."); parts[0] == "services" && strings.HasSuffix(key, ".url") && !slices.Contains(config.BuiltInServices, parts[1]) {
			d.Services = append(d.Services, parts[1])
		}
	}
	d.Admin = mq.NewAdmin(config.RocketMQ{
		NameServers: devstack.Addrs(stack.NameServers),
		AccessKey:   config.Secret(d.Settings["rocketmq.access_key"]), SecretKey: config.Secret(d.Settings["rocketmq.secret_key"]),
	})
	t.Cleanup(d.Admin.Close)
	return d
}

// Deploy returns a deployment that is set up, with nothing running.
func Deploy(t testing.TB, stack *devstack.Stack, settings Settings) *Deployment {
	d := Plan(t, stack, settings)
	d.SetUp()
	return d
}

// Running returns a deployment with a producer and a replica of each service, all ready.
func Running(t testing.TB, stack *devstack.Stack, settings Settings) *Deployment {
	d := Deploy(t, stack, settings)
	d.StartAll(1)
	return d
}

// SetUp runs orderctl setup.
func (d *Deployment) SetUp() {
	d.MustCtl("setup")
	conn, err := store.Dial(config.Redis{URL: config.Secret(d.Settings["redis.url"]), CAFile: d.Settings["redis.ca_file"]}, d.Settings["env"])
	require.NoError(d.T, err)
	d.T.Cleanup(func() { _ = conn.Close() })
	d.DB, err = conn.Open(d.T.Context())
	require.NoError(d.T, err)
}

// Publish puts messages on the first queue, as a stranger would.
func (d *Deployment) Publish(messages ...event.Message) {
	d.PublishTo(d.DB.Layout().Queues[0], messages...)
}

// PublishTo is Publish for any queue.
func (d *Deployment) PublishTo(queue naming.Queue, messages ...event.Message) {
	sender, err := mq.NewSender(config.RocketMQ{NameServers: []string{d.Stack.NameServerAddr}}, "stranger", naming.Instance())
	require.NoError(d.T, err)
	defer sender.Close()
	require.NoError(d.T, sender.Send(d.T.Context(), queue, messages))
}

// Group returns a service's consumer group on the first topic.
func (d *Deployment) Group(service string) string {
	return naming.ConsumerGroup(d.Settings["env"], service)
}

func (d *Deployment) environment(extra Settings) []string {
	var env []string
	for _, settings := range []Settings{d.Settings, extra} {
		for key, value := range settings {
			env = append(env, config.EnvName(key)+"="+value)
		}
	}
	return env
}

// Command returns a command that runs one of the programs in this deployment.
func (d *Deployment) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.T.Context(), Program(program), args...)
	cmd.Env = d.environment(nil)
	return cmd
}

// Ctl runs orderctl. Its error holds what it wrote to standard error.
func (d *Deployment) Ctl(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := d.Command("orderctl", args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("orderctl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), err
}

// MustCtl is Ctl for a command that has to succeed.
func (d *Deployment) MustCtl(args ...string) string {
	d.T.Helper()
	output, err := d.Ctl(args...)
	require.NoError(d.T, err, output)
	return output
}

// Report runs orderctl with --json and decodes what it prints.
func Report[T any](d *Deployment, args ...string) (report T) {
	d.T.Helper()
	require.NoError(d.T, json.Unmarshal([]byte(d.MustCtl(append(args, "--json")...)), &report))
	return report
}

// StartProducer starts a producer, without waiting until it is ready.
func (d *Deployment) StartProducer() *Replica { return d.start("", "http.listen", Program("producer")) }

// StartConsole starts a console, and waits until it is ready.
func (d *Deployment) StartConsole() *Replica {
	console := d.start("console", "console.listen", Program("orderctl"), "console")
	Eventually(d.T, console.Readiness)
	return console
}

// StartConsumer starts a replica of a service, without waiting until it is ready.
func (d *Deployment) StartConsumer(service string) *Replica {
	return d.StartBuild(Program("consumer"), service)
}

// StartBuild is StartConsumer with another build of the consumer.
func (d *Deployment) StartBuild(path, service string) *Replica {
	return d.start(service, "consumer.listen", path, "--service", service)
}

func (d *Deployment) start(service, listenKey, path string, args ...string) *Replica {
	address, err := devstack.FreeAddr(0)
	require.NoError(d.T, err)
	name := fmt.Sprintf("%d-%s-%s", len(d.Replicas), filepath.Base(path), service)
	r := &Replica{Service: service, URL: "http://" + address, t: d.T, Process: &devstack.Process{
		Name: name, Path: path, Args: args, Env: d.environment(Settings{listenKey: address}), LogFile: filepath.Join(d.dir, name+".log"),
	}}
	require.NoError(d.T, r.Start(d.T.Context()))
	d.T.Cleanup(r.Kill)
	d.Replicas = append(d.Replicas, r)
	return r
}

// StartConsumers starts replicas of every service.
func (d *Deployment) StartConsumers(replicas int) {
	for _, service := range d.Services {
		for range replicas {
			d.StartConsumer(service)
		}
	}
}

// StartAll starts that many producers and replicas of each service, and waits
// until they are ready.
func (d *Deployment) StartAll(replicas int) {
	for range replicas {
		d.StartProducer()
	}
	d.StartConsumers(replicas)
	d.AwaitReady()
}

// AwaitReady waits until every running replica is ready.
func (d *Deployment) AwaitReady() {
	d.T.Helper()
	for _, r := range d.Replicas {
		if r.PID() != 0 {
			Eventually(d.T, r.Readiness)
		}
	}
}

// Of returns the replicas of a service or, for "", the producers.
func (d *Deployment) Of(service string) []*Replica {
	return slices.DeleteFunc(slices.Clone(d.Replicas), func(r *Replica) bool { return r.Service != service })
}

// Consumers returns the replicas of all services.
func (d *Deployment) Consumers() []*Replica {
	return slices.DeleteFunc(slices.Clone(d.Replicas), func(r *Replica) bool { return r.Service == "" })
}

// Client returns a client for a producer that is running.
func (d *Deployment) Client() api.Client {
	producers := d.Of("")
	return producers[max(0, slices.IndexFunc(producers, func(r *Replica) bool { return r.PID() != 0 }))].Client()
}
