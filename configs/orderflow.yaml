# Every setting, at its default. Use a copy with --config FILE.
#
# The environment overrides this file: ORDERFLOW_ and the key in capitals, with _ for . and -
# (ORDERFLOW_REDIS_URL). Flags override both (--redis.url), but there are none for services,
# currencies or the files of secrets. An unknown key here is an error.
# Each URL, token, secret and key can also come from a file: add _file to its name (http.token_file).

# The deployment's name. It prefixes consumer groups and Redis keys, so several
# deployments can share one broker, topic and Redis.
env: dev

# order: each order's events keep their sequence. global: all events do, on one queue.
# Fixed by the first `orderctl setup`.
ordering: order

rocketmq:
  name_servers: [127.0.0.1:9876] # host names work too
  topic: order-event-topic
  queues: 16 # a service can use up to this many replicas
  access_key: "" # the user and password, for brokers that enforce ACL 2.0
  secret_key: ""
  failover_after: 30s # how long a broker is down before its shards move to the others
  extra_topics: [] # further topics that the services read, such as an old one during a move

redis:
  url: redis://127.0.0.1:6379 # also redis+sentinel:// and redis+cluster://; see docs/production.md
  ca_file: "" # for rediss://, if the system does not trust the server's authority
  min_replicas: "" # replicas that must have a write before it counts: 0, or 1 with Sentinel or Cluster
  # Allows a Redis that lacks "appendfsync always" and "noeviction", or does not tell.
  # A crash of such a Redis can lose accepted orders and repeat effects.
  accept_weak_durability: false

# The producer's API.
http:
  listen: 127.0.0.1:18084
  token: "" # callers send it as "Authorization: Bearer TOKEN"; needed on any address but loopback
  allow_no_token: false # waives that, where something else keeps strangers out
  hosts: [] # without a token: the host names with dots that callers may use

# The operators' web console. The keys are as under http.
console:
  listen: 127.0.0.1:18085
  token: ""
  allow_no_token: false
  hosts: []

outbox:
  limit: 1000000 # events waiting for the broker, at which the API answers 503
  sweep_interval: 10s # how often the producer looks for events that the broker has lost

pay_by:
  # Orders are closed at their payBy only once commands have been taken for this long without
  # a break. Set it above the time in which the shop repeats a payment that got no 2xx.
  grace: 1m

retention:
  after: 2160h # 90 days without activity, after which an order loses its personal data, receipts and messages

consumer:
  listen: 127.0.0.1:0 # for /healthz, /readyz and /metrics; port 0 is any free one
  grace: 15s # for running calls after SIGTERM
  max_waiting: 100000 # events and dead letters of one service held in Redis, at which it pauses
  retry:
    first: 1s # the wait after a first failure; it doubles each time
    max: 30s
    attempts: 5 # failures of an order, while others succeed, that park it

services:
  notification:
    enabled: true
    custom: false # true for a service that is a program of your own
    ignore_types: [] # events that this service passes over, known to this build or not
    # Any service can have a webhook. For notification it is the SMS gateway.
    webhook:
      url: ""
      secret: "" # make one with: echo whsec_$(openssl rand -base64 32)
      timeout: 10s
      concurrency: 256 # calls at once, over all replicas
      rate: 0 # calls a second, over all replicas; 0 is no limit
      omit: [] # metadata that this receiver does not get, such as [idCard, address.phone]; ["*"] for all
  points:
    enabled: true
  warehouse:
    enabled: true
  finance:
    enabled: true
  # Any other name is a service that only forwards events:
  # crm:
  #   webhook: {url: "https://crm.example/orders", secret: whsec_...}

notification:
  language: en # or zh
  templates: "" # a file whose texts replace the shipped ones

points:
  # The minor units that earn one point, by currency; 0 earns none. For example, JPY: 1.
  minor_units:
    default: 100

# The messages of an existing order service. See docs/adopting.md and docs/mapping.md.
plain_form:
  enabled: false
  amount_unit: "" # required when enabled: minor (19900) or major (199.00)
  currency: CNY # of orders that name none
  charset: utf-8 # or gbk
  time_zone: "" # of times that name none, such as Asia/Shanghai
  forward: "" # unread fields that become metadata: [shopId], "*" or []; required if any service has a webhook
  messages: [] # what each kind of message means; the built-in names serve where no entry fits

# Limits on the commands from those messages that wait or were rejected. The rest stay on the broker.
intake:
  max_held: 10000
  max_held_mib: 32

# The producer logs alerts and, given a URL, sends them there.
alerts:
  interval: 5s # between checks
  after: 1m # how long a problem that may pass by itself must last
  webhook:
    url: ""
    secret: ""

telemetry:
  otlp_endpoint: "" # traces are off until this is set, as in http://collector:4318
  sample_ratio: 1 # of the requests that come without a traceparent

log:
  level: info # debug, info, warn or error
  format: text # or json
