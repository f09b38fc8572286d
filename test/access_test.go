//go:build matrix

package test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/test/rig"
)

// Every credential in these tests holds this word, so one search finds any leak.
const hush = "hush"

// like returns a deployment of the same environment, with other settings and no replicas.
func like(t *testing.T, d *rig.Deployment, changes rig.Settings) *rig.Deployment {
	settings := maps.Clone(d.Settings)
	maps.Copy(settings, changes)
	return rig.Plan(t, d.Stack, settings)
}

func brokerKeys(user devstack.User) rig.Settings {
	return rig.Settings{"rocketmq.access_key": user.Name, "rocketmq.secret_key": user.Password}
}

// requireRefusal runs a program that must exit with one error, which names the key.
func requireRefusal(d *rig.Deployment, key, program string, args ...string) {
	d.T.Helper()
	output, err := d.Command(program, args...).CombinedOutput()
	require.Error(d.T, err, "%s", output)
	assert.Equal(d.T, 1, strings.Count(string(output), key), "%s", output)
	assert.NotContains(d.T, string(output), hush)
}

func assertNoLeaks(d *rig.Deployment) {
	d.T.Helper()
	for _, args := range [][]string{{"status"}, {"status", "--json"}, {"doctor"}, {"doctor", "--json"}} {
		output, _ := d.Command("orderctl", args...).CombinedOutput() // a failure must not leak either
		assert.NotContains(d.T, string(output), hush, args)
	}
	for _, r := range d.Replicas {
		assert.NotContains(d.T, r.Log()+fmt.Sprint(r.Readiness()), hush, r.Name)
	}
}

func TestABrokerThatEnforcesAccess(t *testing.T) {
	t.Parallel()
	super, limited := devstack.User{Name: "root-" + hush, Password: hush + "-1"}, devstack.User{Name: "shop-" + hush, Password: hush + "-2"}
	stack := rig.StackWith(t, devstack.Options{SuperUser: super})
	require.NoError(t, stack.Start(t.Context()))
	admin := rig.Deploy(t, stack, quick(brokerKeys(super)))

	for name, user := range map[string]devstack.User{
		"a wrong secret": {Name: super.Name, Password: hush + "-wrong"}, "an unknown user": {Name: "nobody-" + hush, Password: hush}, "no credentials": {},
	} {
		t.Run("refuses "+name, func(t *testing.T) {
			d := like(t, admin, brokerKeys(user))
			requireRefusal(d, "rocketmq.access_key", "orderctl", "setup")
			d.StartProducer().AwaitProblem("rocketmq.access_key")
			d.StartConsumer("points").AwaitProblem("rocketmq.access_key")
			assertNoLeaks(d)
		})
	}

	t.Run("serves a user with the least rights, whose keys are in files", func(t *testing.T) {
		var groups []string
		for _, service := range admin.Services {
			groups = append(groups, "Group:"+admin.Group(service))
		}
		mqadmin(admin, "createUser", "-b", stack.BrokerAddr, "-u", limited.Name, "-p", limited.Password, "-t", "Normal")
		for resources, actions := range map[string]string{"Topic:" + admin.DB.Layout().Topic(): "Pub,Sub,Get", strings.Join(groups, ","): "Sub"} {
			mqadmin(admin, "createAcl", "-b", stack.BrokerAddr, "-s", "User:"+limited.Name, "-r", resources, "-a", actions, "-d", "Allow")
		}
		settings := brokerKeys(devstack.User{})
		for key, secret := range brokerKeys(limited) {
			settings[key+"_file"] = rig.File(t, secret+"\n")
		}
		d := like(t, admin, settings)
		d.DB, d.Admin = admin.DB, admin.Admin
		d.StartAll(1)
		shop := d.Shop()
		awaitFlow(d, shop)

		// A handover makes requests of its own.
		d.StartConsumer("points")
		d.AwaitReady()
		require.NoError(t, d.Of("points")[0].Stop(rig.Patience))
		awaitFlow(d, shop)
		shop.Check()
		d.MustCtl("status")
		d.MustCtl("trace", shop.Orders[0].ID())
		assertNoLeaks(d)
		for _, r := range d.Replicas {
			assert.NotContains(t, r.Log(), "rocketmq.access_key", "%s was denied something", r.Name)
		}
	})
}

func TestARedisThatDemandsAUserAndTLS(t *testing.T) {
	t.Parallel()
	user := devstack.User{Name: "shop", Password: hush + "-3"}
	certFile, keyFile := rig.Certificate(t)
	redis, err := devstack.NewSecureRedis(t.Context(), rig.Dir(t), user, certFile, keyFile)
	require.NoError(t, err)
	require.NoError(t, redis.Start(t.Context()))
	t.Cleanup(redis.Kill)
	url := "rediss://" + user.Name + ":" + user.Password + "@" + redis.Addr
	admin := rig.Deploy(t, rig.SharedStack(t), rig.Settings{"redis.url": url, "redis.ca_file": certFile})

	otherCertFile, _ := rig.Certificate(t)
	for name, changes := range map[string]rig.Settings{
		"a wrong password":       {"redis.url": strings.Replace(url, hush, hush+"-wrong", 1)},
		"no password":            {"redis.url": "rediss://" + redis.Addr},
		"another host's name":    {"redis.url": strings.Replace(url, "127.0.0.1", "localhost", 1)},
		"another authority":      {"redis.ca_file": otherCertFile},
		"the system's authority": {"redis.ca_file": ""},
	} {
		t.Run("programs exit with "+name, func(t *testing.T) {
			d := like(t, admin, changes)
			requireRefusal(d, "redis.url", "orderctl", "setup")
			requireRefusal(d, "redis.url", "producer", "--http.listen=127.0.0.1:0")
			requireRefusal(d, "redis.url", "consumer", "--service=points")
			assertNoLeaks(d)
		})
	}

	d := like(t, admin, rig.Settings{"redis.url": "", "redis.url_file": rig.File(t, url+"\n")})
	d.DB = admin.DB
	d.StartAll(1)
	shop := d.Shop()
	awaitFlow(d, shop)
	shop.Check()
	assertNoLeaks(d)
}
