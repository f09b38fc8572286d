//go:build integration

package devstack

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

var rocketMQ = RocketMQ5

func init() { flag.Var(&rocketMQ, "rocketmq", "the version of RocketMQ to run") }

func TestDataSurvivesKillsAndANewStack(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LC_ALL", "C")
	const dir = "my stack, 订单"
	s := startStack(t, dir)
	wantAdminOutput(t, s, "success", "updateTopic", "-b", s.BrokerAddr, "-t", "orders")
	wantAdminOutput(t, s, "SEND_OK", "sendMessage", "-t", "orders", "-k", "O1", "-p", "created")
	wantRedisReply(t, s, "INCR starts", ":1")

	s.Broker.Kill()
	s.NameServer.Kill()
	s.Redis.Kill()
	start(t, s)
	wantAdminOutput(t, s, "BODY: created", "printMsg", "-t", "orders")
	wantRedisReply(t, s, "INCR starts", ":2")

	s.Close()
	s = startStack(t, dir)
	wantAdminOutput(t, s, "@orders@K@O1@", "queryMsgByKey", "-t", "orders", "-k", "O1")
	wantRedisReply(t, s, "INCR starts", ":3")
}

func TestAFolderHoldsOneStack(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	first, err := New(t.Context(), options)
	must(t, err)
	defer first.Close()
	if _, err := New(t.Context(), options); !errors.Is(err, errLocked) {
		t.Fatalf("second stack: got %v, want %v", err, errLocked)
	}
}

func TestAStackRefusesAccessControlThatItWouldNotEnforce(t *testing.T) {
	_, err := New(t.Context(), Options{Dir: t.TempDir(), RocketMQ: RocketMQ4, SuperUser: User{Name: "root", Password: "secret"}})
	wantErrorWith(t, err, "no ACL 2.0")
}

func startStack(t *testing.T, dir string) *Stack {
	t.Helper()
	s, err := New(t.Context(), Options{Dir: dir, RocketMQ: rocketMQ, Progress: t.Output()})
	must(t, err)
	t.Cleanup(s.Close)
	start(t, s)
	return s
}

func start(t *testing.T, s *Stack) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	began := time.Now()
	must(t, s.Start(ctx))
	t.Log("started in", time.Since(began))
}

func wantAdminOutput(t *testing.T, s *Stack, want string, args ...string) {
	t.Helper()
	output, err := s.Admin(t.Context(), args...).CombinedOutput()
	if err != nil || !strings.Contains(string(output), want) {
		t.Fatalf("mqadmin %v: error %v, want %q in:\n%s", args, err, want, output)
	}
}

func wantRedisReply(t *testing.T, s *Stack, command, want string) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.RedisAddr)
	must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "%s\r\n", command)
	must(t, err)
	reply, err := bufio.NewReader(conn).ReadString('\n')
	must(t, err)
	if got := strings.TrimSpace(reply); got != want {
		t.Fatalf("%s: got %q, want %q", command, got, want)
	}
}
