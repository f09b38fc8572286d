// Package deploy holds the server settings that the compose file and the local stack share.
package deploy

import _ "embed"

// BrokerConf is the RocketMQ broker's settings, as Java properties.
//
//go:embed broker.conf
var BrokerConf string

// LogbackXML is the log set-up of the broker and the name server.
//
//go:embed logback.xml
var LogbackXML string

// RedisConf is Redis's settings.
//
//go:embed redis.conf
var RedisConf string
