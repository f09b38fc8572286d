package store

// Every key is spelled here. None expires, unless its comment says so.
//
// A shard's keys share a hash tag, so that one script may touch any of them on
// Redis Cluster. No key holds users' text.

func (c *Conn) prefix() string { return "of:" + c.Env + ":" }

// layoutKey is a string: the Layout as JSON.
func (c *Conn) layoutKey() string { return c.prefix() + "layout" }

// servicesKey is a hash: when each service was set up.
func (c *Conn) servicesKey() string { return c.prefix() + "services" }

// rosterKey is a sorted set: a service's replicas, by when each last reported.
func (c *Conn) rosterKey(service, topic string) string {
	return c.prefix() + "roster:" + service + ":" + topic
}

// pausedKey is a hash: for each service that an operator has paused, who did and why.
func (c *Conn) pausedKey() string { return c.prefix() + "paused" }

// processesKey is a hash: each process's last report on itself.
func (c *Conn) processesKey() string { return c.prefix() + "processes" }

// alertsKey is a hash with one field: the alerts that are open.
func (c *Conn) alertsKey() string { return c.prefix() + "alerts" }

// DutyKey is a string that expires: the producer that does a duty.
func (c *Conn) DutyKey(duty string) string { return c.prefix() + "duty:" + duty }

// uptimeKey is a string that expires: since when the producers have been taking commands without a break.
func (c *Conn) uptimeKey() string { return c.prefix() + "uptime" }

// stockKey is a hash: for each SKU, what is on hand, plus what has been shipped and not restocked.
func (c *Conn) stockKey() string { return c.prefix() + "stock" }

// Shard is a fixed share of the orders.
type Shard struct {
	Index  int
	prefix string
}

func (c *Conn) shard(index int, tag string) Shard {
	return Shard{Index: index, prefix: c.prefix() + "{" + tag + "}:"}
}

// Orders is a hash: the record of each order, with its history. A key for each
// would cost more memory than many a record.
func (s Shard) Orders() string { return s.prefix + "orders" }

// barrier is a hash with one empty field, written only to be waited for.
func (s Shard) barrier() string { return s.prefix + "barrier" }

// Outbox is a stream: the messages that the broker does not have yet.
func (s Shard) Outbox() string { return s.prefix + "outbox" }

// Relay is a string that expires: the producer that empties the outbox.
func (s Shard) Relay() string { return s.prefix + "relay" }

// Activity is a sorted set: orders, by when their last published message
// entered the outbox.
func (s Shard) Activity() string { return s.prefix + "activity" }

// Deadlines is a sorted set: unpaid orders, by when to close them.
func (s Shard) Deadlines() string { return s.prefix + "deadlines" }

// Overpaid is a sorted set: the orders whose buyers are owed an overpayment, by since when.
func (s Shard) Overpaid() string { return s.prefix + "overpaid" }

// Accepted is a digest: the events of the shard's orders.
func (s Shard) Accepted() string { return s.prefix + "accepted" }

// Swept is a hash: for each service, the activity up to which it lacks nothing.
func (s Shard) Swept() string { return s.prefix + "swept" }

// Audit is a stream: what operators have done.
func (s Shard) Audit() string { return s.prefix + "audit" }

// snapshot is a hash that expires: while it exists, each record's value before
// its first change since.
func (s Shard) snapshot() string { return s.prefix + "snapshot" }

// Holding is a sorted set: the orders that hold offers with one fate, by since when.
func (s Shard) Holding(fate string) string { return s.prefix + "intake:" + fate }

// IntakeStats is a hash: counts of the offers' fates, and of what is held.
func (s Shard) IntakeStats() string { return s.prefix + "intake:stats" }

// Overflow is a sorted set, in the first shard alone: the spans of queues whose
// messages had no room to be held, by when each was last tried.
func (s Shard) Overflow() string { return s.prefix + "intake:overflow" }

// Aliases is a hash: the order of each event id that a foreign sender has given.
func (s Shard) Aliases() string { return s.prefix + "aliases" }

// Inbox returns the keys that a service has in the shard.
func (s Shard) Inbox(service string) InboxKeys { return InboxKeys(s.prefix + "in:" + service + ":") }

// InboxKeys spells the keys of one service in one shard.
type InboxKeys string

// Records is a hash: the service's record of each order.
func (k InboxKeys) Records() string { return string(k) + "records" }

// Totals is a hash: this shard's part of each of the service's totals.
func (k InboxKeys) Totals() string { return string(k) + "totals" }

// FrozenTotals is a hash that expires: Totals as of the shard's snapshot.
func (k InboxKeys) FrozenTotals() string { return string(k) + "frozen-totals" }

// Feed is a sorted set with equal scores: in-app messages, by user and time.
func (k InboxKeys) Feed() string { return string(k) + "feed" }

// Stats is a hash: counts of what the service has handled and what waits.
func (k InboxKeys) Stats() string { return string(k) + "stats" }

// Arrived is a digest: the events with sequence numbers that have reached the service.
func (k InboxKeys) Arrived() string { return string(k) + "arrived" }

// Due is a sorted set: orders, by when a replica should next take them up.
func (k InboxKeys) Due() string { return string(k) + "due" }

// Held is a sorted set: the orders held for one reason, by since when.
func (k InboxKeys) Held(reason string) string { return string(k) + "held:" + reason }

// DeadByKey is a sorted set with equal scores: each dead letter's message key, a NUL, and its id.
func (k InboxKeys) DeadByKey() string { return string(k) + "dead-by-key" }

// Dead is a hash: dead letters by id.
func (k InboxKeys) Dead() string { return string(k) + "dead" }
