//go:build integration

package test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/pace"
	"orderflow/test/rig"
)

var (
	chaosFaults = flag.Int("faults", 16, "how many faults a chaos test causes")
	chaosEvents = flag.Int("events", 20_000, "the least number of events that a chaos test sends")
	chaosSeed   = flag.Uint64("seed", 1, "the seed of a chaos test's faults")
)

// fault is something that goes wrong with a target, and later ends.
type fault struct {
	name       string
	target     *sync.Mutex
	begin, end func()
}

func processFaults(t *testing.T, p *devstack.Process) []fault {
	target := new(sync.Mutex)
	signal := func(s syscall.Signal) func() {
		return func() { assert.NoError(t, p.Signal(s), "%s died by itself", p.Name) }
	}
	kill := func() { signal(syscall.SIGKILL)(); p.Kill() }
	return []fault{
		{"kill " + p.Name, target, kill, func() { assert.NoError(t, p.Start(t.Context())) }},
		{"freeze " + p.Name, target, signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
	}
}

func wireFaults(name string, w *rig.Wire) []fault {
	target := new(sync.Mutex)
	return []fault{{"cut connections to " + name, target, w.Cut, w.Cut}, {"lose the replies of " + name, target, w.LoseReplies, w.Cut}}
}

func TestChaos(t *testing.T) {
	stack := rig.OwnStack(t)
	redis, broker := rig.NewWire(t, stack.RedisAddr), rig.NewWire(t, stack.BrokerAddr)
	nameServer := broker.Advertising(t, stack.NameServerAddr)
	faults := slices.Concat(
		processFaults(t, stack.Redis), processFaults(t, stack.Broker), processFaults(t, stack.NameServer),
		wireFaults("Redis", redis), wireFaults("the broker", broker), wireFaults("the name server", nameServer),
	)
	runChaos(t, stack, rig.Settings{"redis.url": "redis://" + redis.Addr, "rocketmq.name_servers": nameServer.Addr}, faults, 1)
}

// redisFaults strikes one node of a group at a time, and lets the group recover before the next.
func redisFaults(t *testing.T, redis *devstack.ReplicatedRedis) (faults []fault) {
	for _, group := range append(slices.Clone(redis.Groups), redis.Sentinels) {
		target := new(sync.Mutex)
		for _, f := range nodeFaults(t, group) {
			faults = append(faults, fault{f.name, target, f.begin, func() {
				f.end()
				assert.NoError(t, rig.Settle(t, redis))
			}})
		}
	}
	return faults
}

func nodeFaults(t *testing.T, nodes []devstack.Node) (faults []fault) {
	for _, node := range nodes {
		faults = append(faults, processFaults(t, node.Process)...)
	}
	return faults
}

func TestChaosCluster(t *testing.T) {
	t.Parallel()
	runReplicatedChaos(t, rig.TwoBrokers(t), rig.Cluster(t))
}

func TestChaosSentinel(t *testing.T) {
	t.Parallel()
	runReplicatedChaos(t, rig.OwnStack(t), rig.Sentinel(t))
}

func runReplicatedChaos(t *testing.T, stack *devstack.Stack, redis *devstack.ReplicatedRedis) {
	faults := slices.Concat(redisFaults(t, redis), nodeFaults(t, stack.Brokers), nodeFaults(t, stack.NameServers))
	runChaos(t, stack, rig.Settings{"redis.url": redis.URL, "rocketmq.failover_after": "5s"}, faults, 2)
}

// runChaos causes the faults, and faults of our own programs, under load. Where
// each takes longer to recover from, the flags' numbers are divided by slowness.
func runChaos(t *testing.T, stack *devstack.Stack, settings rig.Settings, faults []fault, slowness int) {
	count, events := *chaosFaults/slowness, *chaosEvents/slowness
	receiver := rig.NewReceiver(t)
	settings["services.warehouse.webhook.timeout"] = "3s"
	d := rig.Deploy(t, stack, receiver.As("services.warehouse", settings))
	d.StartAll(2)
	for _, r := range d.Replicas {
		faults = append(faults, processFaults(t, r.Process)...)
	}
	t.Logf("seed %d", *chaosSeed)
	random, shop := rand.New(rand.NewPCG(*chaosSeed, 0)), d.Shop()
	shop.Users = 1000

	// The load is spread over the faults, and two faults may overlap.
	var running sync.WaitGroup
	slots, planned := make(chan struct{}, 2), 0
	batches := make(chan []*rig.Order, 4)
	running.Go(func() {
		for batch := range batches {
			for chunk := range slices.Chunk(batch, 100) {
				assert.NoError(t, shop.TrySend(t.Context(), chunk))
			}
		}
	})
	for n := 1; n <= count && !t.Failed(); n++ {
		var batch []*rig.Order
		for planned < events*n/count {
			batch = append(batch, shop.Plan(1, rig.AnyLife)...)
			planned += len(batch[len(batch)-1].Steps)
		}
		batches <- batch
		f, duration := faults[random.IntN(len(faults))], time.Duration(100+random.IntN(2500))*time.Millisecond
		if random.IntN(12) == 0 {
			duration += 11 * time.Second // past every lease
		}
		slots <- struct{}{}
		f.target.Lock()
		t.Logf("%d: %s, for %s", n, f.name, duration)
		running.Go(func() {
			defer func() { f.target.Unlock(); <-slots }()
			f.begin()
			pace.Sleep(t.Context(), duration)
			f.end()
		})
	}
	close(batches)
	running.Wait()
	require.False(t, t.Failed())

	d.AwaitReady()
	shop.Check()
	repeats := receiver.Check(shop.Orders)
	for _, service := range d.Services {
		assert.Zero(t, d.Stats(service).DeadLetters, service)
	}
	t.Logf("%d faults, %d events; %d duplicates absorbed by points, %d calls repeated", count, shop.Events(), d.Stats("points").Duplicates, repeats)
}
