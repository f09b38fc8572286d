# All of Orderflow on one machine. Only the API (18084) and the console (18085)
# are published, both on 127.0.0.1.
#
#   docker compose -f deploy/docker-compose.yml up --build --wait
name: orderflow

x-checked-often: &checked-often
  interval: 3s
  timeout: 3s
  retries: 5
  start_period: 2m

x-server: &server
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-rocketmq: &rocketmq
  <<: *server
  image: apache/rocketmq:5.5.0
  # The image's own scripts would keep SIGTERM from Java.
  entrypoint:
    - java
    - -cp
    - /home/rocketmq/rocketmq-5.5.0/lib/*
    - -Drmq.logback.configurationFile=/etc/orderflow/logback.xml
    - -XX:+ExitOnOutOfMemoryError
  environment:
    NAMESRV_ADDR: namesrv:9876 # for mqadmin

x-settings: &settings
  ORDERFLOW_ENV: ${ORDERFLOW_ENV:-dev}
  ORDERFLOW_REDIS_URL: redis://redis:6379
  ORDERFLOW_ROCKETMQ_NAME_SERVERS: namesrv:9876

x-program: &program
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-application: &application
  <<: [*server, *program]
  stop_grace_period: 25s
  depends_on:
    setup: {condition: service_completed_successfully}

x-consumer: &consumer
  <<: *application
  environment:
    <<: *settings
    ORDERFLOW_CONSUMER_LISTEN: 127.0.0.1:18086
  healthcheck:
    <<: *checked-often
    test: [CMD, orderctl, ready, "http://127.0.0.1:18086"]

services:
  namesrv:
    <<: *rocketmq
    command: [-Xmx256m, org.apache.rocketmq.namesrv.NamesrvStartup]
    volumes:
      - ./logback.xml:/etc/orderflow/logback.xml:ro,z
    healthcheck:
      <<: *checked-often
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9876"]

  # A new volume belongs to root, and the broker does not run as root.
  broker-volume:
    image: apache/rocketmq:5.5.0
    user: root
    entrypoint: [chown, "rocketmq:rocketmq", /store]
    network_mode: none
    volumes:
      - broker-data:/store

  broker:
    <<: *rocketmq
    command: [-Xms256m, -Xmx1g, org.apache.rocketmq.broker.BrokerStartup, -c, /etc/orderflow/broker.conf]
    volumes:
      - ./logback.xml:/etc/orderflow/logback.xml:ro,z
      - ./broker.conf:/etc/orderflow/broker.conf:ro,z
      - broker-data:/home/rocketmq/store
    stop_grace_period: 30s # It saves the consumers' offsets late in its stop.
    depends_on:
      namesrv: {condition: service_healthy}
      broker-volume: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked-often
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/10911"]

  redis:
    <<: *server
    image: redis:8
    # Reachable only inside the compose network.
    command: [redis-server, /etc/orderflow/redis.conf, --protected-mode, "no"]
    volumes:
      - ./redis.conf:/etc/orderflow/redis.conf:ro,z
      - redis-data:/data
    healthcheck:
      <<: *checked-often
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  setup:
    <<: *program
    command: [orderctl, setup]
    environment: *settings
    depends_on:
      broker: {condition: service_healthy}
      redis: {condition: service_healthy}

  producer:
    <<: *application
    command: [producer]
    environment:
      <<: *settings
      ORDERFLOW_HTTP_LISTEN: 0.0.0.0:18084
      ORDERFLOW_HTTP_ALLOW_NO_TOKEN: "true" # The port is published on loopback only.
      ORDERFLOW_HTTP_TOKEN: # passed on if set
    ports:
      - 127.0.0.1:18084:18084
    healthcheck:
      <<: *checked-often
      test: [CMD, orderctl, ready, "http://127.0.0.1:18084"]

  console:
    <<: *application
    command: [orderctl, console]
    environment:
      <<: *settings
      ORDERFLOW_CONSOLE_LISTEN: 0.0.0.0:18085
      ORDERFLOW_CONSOLE_ALLOW_NO_TOKEN: "true" # The port is published on loopback only.
      ORDERFLOW_CONSOLE_TOKEN: # passed on if set
    ports:
      - 127.0.0.1:18085:18085
    healthcheck:
      <<: *checked-often
      test: [CMD, orderctl, ready, "http://127.0.0.1:18085"]

  notification:
    <<: *consumer
    command: [consumer, --service, notification]
    deploy:
      replicas: 2

  points:
    <<: *consumer
    command: [consumer, --service, points]

  warehouse:
    <<: *consumer
    command: [consumer, --service, warehouse]

  finance:
    <<: *consumer
    command: [consumer, --service, finance]

volumes:
  broker-data:
  redis-data:
