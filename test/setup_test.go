//go:build integration

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

func TestSetupRepeatsButNeverResizes(t *testing.T) {
	t.Parallel()
	d := rig.Deploy(t, rig.SharedStack(t), nil)
	d.MustCtl("setup")

	_, err := d.Ctl("setup", "--rocketmq.queues=8")
	assert.ErrorContains(t, err, "was set up with 16 queues")
	_, err = d.Ctl("setup", "--rocketmq.queues=8", "--env=another")
	assert.ErrorContains(t, err, "already has 16 queues on broker-a, not 8")
	_, err = d.Ctl("setup", "--ordering=global")
	assert.ErrorContains(t, err, "was set up with ordering: order")

	queues, err := d.Admin.QueueCount(t.Context(), "broker-a", d.DB.Layout().Topic())
	require.NoError(t, err)
	assert.Equal(t, 16, queues)
}

func TestSetupLeavesAStrangersGroupAlone(t *testing.T) {
	t.Parallel()
	d := rig.Plan(t, rig.SharedStack(t), nil)
	require.NoError(t, d.Admin.CreateGroup(t.Context(), "broker-a", d.Group("points")))

	_, err := d.Ctl("setup")
	assert.ErrorContains(t, err, "already has the group "+d.Group("points"))
	queues, err := d.Admin.QueueCount(t.Context(), "broker-a", d.Settings["rocketmq.topic"])
	require.NoError(t, err)
	assert.Zero(t, queues, "a refused setup changes nothing")

	d.MustCtl("setup", "--adopt-groups")
}

func TestProgramsRefuseToStartWhereOrdersWouldBeAtRisk(t *testing.T) {
	t.Parallel()
	d := rig.Deploy(t, rig.OwnStack(t), nil)
	refusal := func(program string, args ...string) string {
		output, err := d.Command(program, append(args, "--log.level=error")...).CombinedOutput()
		require.Error(t, err)
		return string(output)
	}
	assert.Contains(t, refusal("producer", "--http.listen=0.0.0.0:0"), "set http.token")
	assert.Contains(t, refusal("consumer", "--service=pionts"), "not one of the enabled services")

	require.NoError(t, d.DB.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	assert.Contains(t, refusal("producer", "--http.listen=127.0.0.1:0"), `appendfsync is "everysec"`)

	require.NoError(t, d.DB.Set(t.Context(), "of:"+d.DB.Env+":layout", `{"format":99}`, 0).Err())
	assert.Contains(t, refusal("consumer", "--service=points", "--redis.accept_weak_durability=true"), "format 99")
}
