package order_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/encoding/unicode"

	"orderflow/internal/order"
)

// entries lists each entry as its line and its text without white space.
func entries(r io.Reader) (found []string) {
	for entry, err := range order.Entries(r) {
		if err != nil {
			entry.Text = []byte(err.Error())
		}
		found = append(found, fmt.Sprint(entry.Line, ":", strings.Join(strings.Fields(string(entry.Text)), "")))
	}
	return found
}

func TestListsReadAlikeHoweverTheyAreSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"a\":\"订\"}\r\n{\"b\":2}\r\n")
	for text, lines := range map[string][2]int{
		"{\"a\":\"订\"}\n{\"b\":2}":                          {1, 2},
		"\ufeff\r\n{\"a\":\"订\"}\r\n \r\n{\"b\":2}\r\n\r\n": {2, 4},
		utf16:                 {1, 2},
		`[{"a":"订"},{"b":2}]`: {1, 1},
		"\n[\n {\n  \"a\": \"订\"\n },\n {\"b\": 2}\n]\n": {3, 6},
		"{\n  \"a\": \"订\"\n}\n{\n  \"b\": 2\n}\n":       {1, 4},
	} {
		assert.Equal(t, []string{fmt.Sprint(lines[0], `:{"a":"订"}`), fmt.Sprint(lines[1], `:{"b":2}`)}, entries(strings.NewReader(text)), text)
	}
}

func TestABrokenListNamesTheLine(t *testing.T) {
	assert.Equal(t, []string{"1:{}", "2:{oops", "3:{}"}, entries(strings.NewReader("{}\n{oops\n{}")))
	for text, want := range map[string]string{"[\n{},\n{\n\"a\" 1}]": "4:invalidJSON", "[\n{},\n{}": "3:invalidJSON"} {
		found := entries(strings.NewReader(text))
		assert.Contains(t, found[len(found)-1], want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnEndlessCommandIsRefused(t *testing.T) {
	for _, start := range []string{`{"a":"`, `[{"a":"`} {
		found := entries(io.MultiReader(strings.NewReader(start), endless{}))
		assert.Equal(t, []string{"1:acommandislargerthan1048576bytes"}, found)
	}
}
