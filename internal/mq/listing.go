package mq

import (
	"context"
	"maps"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// listing is a request for one of a broker's tables. RocketMQ 5 may answer in
// pages, while 4.9 ignores the fields for paging and sends the whole table.
type listing struct {
	code       int
	table      string // in the response's body
	startField string // in the request
	totalField string // in the response
}

var (
	topicListing = listing{codeTopics, "topicConfigTable", "topicSeq", "totalTopicNum"}
	groupListing = listing{codeGroups, "subscriptionGroupTable", "groupSeq", "totalGroupNum"}
)

// list returns all entries of a table, by name.
func list[Entry any](ctx context.Context, a *Admin, broker string, l listing) (map[string]Entry, error) {
	entries, version := map[string]Entry{}, ""
	for {
		// Asking for a page is not optional: without one, a signed request leaves a stack trace in the broker's log.
		// Without the table's current version, the broker sends the first page again.
		request := fields{l.startField: strconv.Itoa(len(entries)), "dataVersion": version}
		response, err := a.askBroker(ctx, broker, frame{Code: l.code, Fields: request})
		body, err := parseBody[map[string]jsontext.Value](quoteNumberKeys(response), err)
		if err != nil {
			return nil, err
		}
		var page map[string]Entry
		if err := json.Unmarshal(body[l.table], &page); err != nil {
			return nil, err
		}
		// Pages of different versions of the table do not fit together.
		previous := version
		version = string(body["dataVersion"])
		if version != previous && len(entries) > 0 {
			clear(entries)
			continue
		}
		maps.Copy(entries, page)
		total, _ := strconv.Atoi(response.Fields[l.totalField]) // 0 from a broker that knows no pages
		if len(page) == 0 || len(entries) >= total {
			return entries, nil
		}
	}
}
