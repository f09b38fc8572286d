package spec

import (
	"strconv"

	"orderflow/internal/event"
	"orderflow/internal/naming"
)

type object = map[string]any

const channelPath = "#/channels/orderEvents"

// services are those that ship with Orderflow.
var services = []string{"finance", "notification", "points", "warehouse"}

// asyncAPI describes the topic. AsyncAPI has no binding for RocketMQ, so tags,
// keys and groups are in x-rocketmq.
func asyncAPI() object {
	messages := object{}
	for _, t := range Kinds {
		messages[string(t)] = message(t)
	}
	operations := object{"publish": operation("send", "The producers send each event at least once.", naming.ProducerGroup("{env}"))}
	for _, name := range services {
		operations[name] = operation("receive", "The "+name+" service takes every event.", naming.ConsumerGroup("{env}", name))
	}
	return object{
		"asyncapi": "3.0.0",
		"info": object{
			"title":       "Orderflow events",
			"version":     strconv.Itoa(event.Version),
			"description": "The events of an order's life. The version is their dataversion, and {env} in a group's name is the setting env.",
		},
		"defaultContentType": "application/cloudevents+json",
		"servers": object{"nameServer": object{
			"host": "127.0.0.1:9876", "protocol": "rocketmq", "description": "The setting rocketmq.name_servers.",
		}},
		"channels": object{"orderEvents": object{
			"address":     naming.DefaultTopic,
			"description": "The setting rocketmq.topic. The events of one order share a queue, and any of them may come twice.",
			"messages":    messages,
		}},
		"operations": operations,
	}
}

func operation(action, summary, group string) object {
	return object{"action": action, "summary": summary, "channel": object{"$ref": channelPath}, "x-rocketmq": object{"group": group}}
}

func message(t event.Type) object {
	const subject = "$message.payload#/subject"
	header := func(description, value string) *Schema {
		return &Schema{Description: description, Rule: Rule{Type: "string", Const: value}}
	}
	tag, tagged := string(t), string(t)
	if t == OwnEvent {
		tag, tagged = "$message.payload#/type", ""
	}
	return object{
		"name":          t,
		"summary":       summaries[t],
		"correlationId": object{"description": "The order's id.", "location": subject},
		"x-rocketmq":    object{"tag": tag, "keys": subject, "shardingKey": subject},
		"headers": Schema{Rule: Rule{Type: "object"}, Properties: map[string]*Schema{
			"TAGS":           header("The event's name.", tagged),
			"KEYS":           header("The order's id.", ""),
			"UNIQ_KEY":       header("The event's id.", ""),
			"SHARDING_KEY":   header("The order's id.", ""),
			"__SHARDINGKEY":  header("The order's id, under the name that a 5.x broker reads.", ""),
			"CE_contenttype": header("Marks a structured CloudEvent.", "application/cloudevents+json; charset=UTF-8"),
		}},
		"payload": object{
			"schemaFormat": "application/schema+json;version=draft-07",
			"schema":       object{"$ref": "./" + SchemaPath(t)},
		},
	}
}
