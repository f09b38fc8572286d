package order

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orderflow/internal/event"
)

// MaxCommandSize limits one command's JSON, in bytes.
const MaxCommandSize = 1 << 20

// ErrTooLarge refuses a command past MaxCommandSize.
var ErrTooLarge = fmt.Errorf("a command is larger than %d bytes", MaxCommandSize)

// Entry is one command of a list, not parsed yet.
type Entry struct {
	// Line is where the command starts, from 1.
	Line int
	// Text is valid only until the next entry.
	Text []byte
}

// AsUTF8 drops a byte-order mark, and converts the UTF-16 that it may announce.
func AsUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Entries splits JSON Lines, an array, or objects spread over several lines.
// Among JSON Lines a broken one spoils only itself; in the other forms it ends
// the list with an error.
func Entries(r io.Reader) iter.Seq2[Entry, error] {
	input := bufio.NewReader(transform.NewReader(r, AsUTF8()))
	start, _ := input.Peek(input.Size()) // an error comes again on reading
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	if firstLine = bytes.TrimSpace(firstLine); bytes.HasPrefix(firstLine, []byte("[")) || string(firstLine) == "{" {
		return values(input)
	}
	return lines(input)
}

func lines(input io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		scanner := bufio.NewScanner(input)
		scanner.Buffer(nil, MaxCommandSize+len("\r\n"))
		line := 1
		for ; scanner.Scan(); line++ {
			if text := bytes.TrimSpace(scanner.Bytes()); len(text) > 0 && !yield(Entry{line, text}, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Entry{Line: line}, ErrTooLarge)
		} else if err != nil {
			yield(Entry{Line: line}, err)
		}
	}
}

func values(input io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		meter := &meter{Reader: input}
		// Parse reports these two for the one command.
		decoder := jsontext.NewDecoder(meter, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		for {
			var text jsontext.Value
			var err error
			meter.limit = decoder.InputOffset() + 2*MaxCommandSize
			if kind, depth := decoder.PeekKind(), decoder.StackDepth(); kind == '[' && depth == 0 || kind == ']' {
				_, err = decoder.ReadToken()
			} else {
				text, err = decoder.ReadValue()
			}
			unread := decoder.UnreadBuffer()
			line := 1 + meter.newlines - bytes.Count(unread, []byte("\n")) - bytes.Count(text, []byte("\n"))
			if errors.Is(err, ErrTooLarge) {
				err = ErrTooLarge
			} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				before := min(max(0, syntax.ByteOffset-decoder.InputOffset()), int64(len(unread)))
				line, err = line+bytes.Count(unread[:before], []byte("\n")), event.Explain(err)
			}
			if errors.Is(err, io.EOF) || (err != nil || text != nil) && !yield(Entry{line, text}, err) || err != nil {
				return
			}
		}
	}
}

// meter counts lines, and keeps one endless value from filling memory. It
// reads little at a time, so that the unread part stays cheap to search.
type meter struct {
	io.Reader

	read, limit int64
	newlines    int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > m.limit {
		return 0, ErrTooLarge
	}
	n, err := m.Reader.Read(p[:min(len(p), 4096)])
	m.read += int64(n)
	m.newlines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}
