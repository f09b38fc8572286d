// Package ordertest makes orders for tests, from commands as shops write them.
package ordertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/order"
)

// ID is that of every order made here.
const ID = "O1"

// Timer stands, among commands, for the timer's close long after any payBy.
const Timer = "timer"

const reportMark = "reported "

// Reported marks a command that comes from the shop's own topic.
func Reported(command string) string { return reportMark + command }

// Command parses a command.
func Command(t testing.TB, text string) *order.Command {
	t.Helper()
	if text == Timer {
		return new(order.CloseIfOverdue(ID, 1<<50))
	}
	text, reported := strings.CutPrefix(text, reportMark)
	c, err := order.Parse([]byte(text), "", ID)
	require.NoError(t, err, text)
	if reported {
		c, err = (&order.Report{Command: c}).CommandFor(&order.State{})
		require.NoError(t, err, text)
	}
	return &c
}

// After returns the order that has accepted the commands.
func After(t testing.TB, commands ...string) *order.Order {
	t.Helper()
	o := &order.Order{Env: "test", ID: ID}
	for _, text := range commands {
		e, err := o.Next(Command(t, text))
		require.NoError(t, err, text)
		o.Record(e)
	}
	return o
}
