package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/mapping"
)

const example = "../../configs/orderflow.yaml"

func load(t *testing.T, args ...string) (*Config, error) {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	require.NoError(t, flags.Parse(args))
	return Load(flags)
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "settings")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return "--config=" + path
}

func TestTheExampleShowsEveryKeyAtItsDefault(t *testing.T) {
	builtIn, err := load(t)
	require.NoError(t, err)
	fromFile, err := load(t, "--config="+example)
	require.NoError(t, err)
	assert.Equal(t, builtIn, fromFile)

	v := viper.New()
	v.SetConfigFile(example)
	require.NoError(t, v.ReadInConfig())
	for key := range defaults {
		assert.True(t, v.InConfig(key), key)
	}
	for key := range serviceDefaults {
		assert.True(t, v.InConfig("services.notification."+key), key)
	}
}

func TestEachSourceOverridesThoseBeforeIt(t *testing.T) {
	t.Setenv("ORDERFLOW_ROCKETMQ_TOPIC", "from-env")
	t.Setenv("ORDERFLOW_ROCKETMQ_QUEUES", "3")
	t.Setenv("ORDERFLOW_ROCKETMQ_NAME_SERVERS", "a:1;b:2, c:3")
	c, err := load(t, file(t, "\ufeffenv: shop\r\nhttp:\r\nrocketmq:\r\n  topic: from-file\r\n  queues: 2\r\n"), "--rocketmq.queues=4")
	require.NoError(t, err)
	assert.Equal(t, "shop", c.Env)
	assert.Equal(t, []any{[]string{"a:1", "b:2", "c:3"}, "from-env", 4}, []any{c.RocketMQ.NameServers, c.RocketMQ.Topic, c.RocketMQ.Queues})
}

func TestAServiceCanExistOnlyInTheEnvironment(t *testing.T) {
	t.Setenv("ORDERFLOW_SERVICES_DATA_LAKE_WEBHOOK_URL", "https://lake.example/in?key=hush")
	t.Setenv("ORDERFLOW_SERVICES_DATA_LAKE_WEBHOOK_SECRET", "whsec_hush")
	t.Setenv("ORDERFLOW_SERVICES_POINTS_ENABLED", "false")
	c, err := load(t)
	require.NoError(t, err)
	assert.Contains(t, c.EnabledServices(), "data-lake")
	assert.NotContains(t, c.EnabledServices(), "points")
	assert.Equal(t, 256, c.Services["data-lake"].Webhook.Concurrency)
	assert.NotContains(t, fmt.Sprintf("%+v", c), "hush")
}

func TestABadSettingIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"redis: {ulr: x}":                                            "redis.ulr is not a known key",
		"services: {points: {webhok: {url: x}}}":                     "services.points.webhok.url is not a known key",
		"services: {pionts: {enabled: true}}":                        "services.pionts is not one of",
		"redis: redis://host":                                        "redis is a section",
		"env: Prod:1":                                                "env must be",
		"http: {token: 0123}":                                        "put it in quotes",
		"consumer: {grace: 10}":                                      "needs a unit",
		"rocketmq: {queues: 1.5}":                                    "must be a whole number",
		"rocketmq: {name_servers: [namesrv]}":                        "rocketmq.name_servers must be host:port",
		"services: {crm: {webhook: {url: 'http://crm'}}}":            "services.crm.webhook.secret is required",
		"services: {points: {webhook: {omit: ['lines[0]']}}}":        "services.points.webhook.omit must list names",
		"services: {points: {webhook: {omit: [data.metadata.tel]}}}": "services.points.webhook.omit must list names",
		"env: [": "line 1",
	} {
		_, err := load(t, file(t, text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAMappingIsReadAsPeopleWriteIt(t *testing.T) {
	const entry = `{tag: T, when: {path: data.status, is: 20}, action: Close, if_allowed: true, fields: {orderId: data.orderSn}}`
	want := []mapping.Entry{{
		Tag: "T", When: &mapping.Condition{Path: "data.status", Is: "20"}, Action: "Close", IfAllowed: true, Fields: map[string]string{"orderid": "data.orderSn"},
	}}
	c, err := load(t, file(t, "plain_form:\r\n  forward: []\r\n  messages:\r\n    - "+entry+"\r\n"))
	require.NoError(t, err)
	assert.Equal(t, want, c.PlainForm.Messages)
	assert.Equal(t, []string{}, c.PlainForm.Forward)

	t.Setenv("ORDERFLOW_PLAIN_FORM_MESSAGES", "["+strings.Replace(entry, "orderId", "orderid", 1)+"]")
	t.Setenv("ORDERFLOW_PLAIN_FORM_FORWARD", "[]")
	fromVariables, err := load(t)
	require.NoError(t, err)
	assert.Equal(t, c, fromVariables)
}

func TestAMistakeInThePlainFormIsNamed(t *testing.T) {
	const on, hook = "enabled: true, amount_unit: minor", ", services: {crm: {webhook: {url: 'http://crm', secret: s}}}"
	for text, want := range map[string]string{
		"{plain_form: {enabled: true}}":                                               "plain_form.amount_unit must say",
		"{plain_form: {" + on + "}" + hook + "}":                                      "plain_form.forward must say",
		"{plain_form: {" + on + "}, services: {intake: {custom: true}}}":              "services.intake has the name",
		"{plain_form: {time_zone: Beijing}}":                                          "plain_form.time_zone must be",
		"{plain_form: {messages: [{action: ignore, tag: A}, {action: pay, tga: B}]}}": "entry 2: ",
		"{plain_form: {messages: [{action: pay, tag: B}]}}":                           "entry 1 (tag B): fields lacks orderId",
		"{plain_form: {messages: [{action: ignore, topic: 'a b'}]}}":                  "entry 1: topic must be",
		"{plain_form: {messages: {action: ignore}}}":                                  "plain_form.messages",
	} {
		_, err := load(t, file(t, text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for listen, allowed := range map[string]bool{"127.0.0.1:1": true, "[::1]:1": true, "localhost:1": true, ":1": false, "0.0.0.0:1": false} {
		assert.Equal(t, allowed, Server{Listen: listen}.CheckExposure("http") == nil, listen)
		assert.NoError(t, Server{Listen: listen, Token: "t"}.CheckExposure("http"))
		assert.NoError(t, Server{Listen: listen, AllowNoToken: true}.CheckExposure("http"))
	}
}
