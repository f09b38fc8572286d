package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/simplifiedchinese"

	"orderflow/internal/event"
)

// maxDepth limits the levels of a body's objects and arrays.
const maxDepth = 64

// message is a foreign message, with its body as text.
type message struct {
	*event.Message

	text string
	// textErr says why the body is not text, and jsonErr why it is not JSON.
	textErr, jsonErr error
}

func (m *Mapper) open(raw *event.Message) *message {
	text, err := m.decodeText(raw.Body)
	if raw.Flaw != "" {
		err = errors.New(raw.Flaw)
	}
	if err != nil {
		return &message{Message: raw, textErr: err, jsonErr: err}
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	return &message{Message: raw, text: string(text), jsonErr: checkJSON(text)}
}

func (m *Mapper) decodeText(body []byte) ([]byte, error) {
	if !m.gbk && !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8; if it is GBK, set plain_form.charset")
	}
	if !m.gbk {
		return body, nil
	}
	text, err := simplifiedchinese.GBK.NewDecoder().Bytes(body)
	if err != nil || bytes.ContainsRune(text, utf8.RuneError) { // the decoder puts that for bad bytes
		return nil, errors.New("the body is not GBK, which plain_form.charset says that it is")
	}
	return text, nil
}

// detailedError keeps what differs from message to message out of its text.
type detailedError struct{ cause, detail string }

func (e *detailedError) Error() string { return e.cause }

// checkJSON is needed because GJSON reads whatever it is given, even half of a number.
func checkJSON(text []byte) error {
	switch {
	case len(text) == 0:
		return errors.New("the body is empty")
	case !jsontext.Value(text).IsValid():
		err := json.Unmarshal(text, new(jsontext.Value))
		return &detailedError{"the body is not valid JSON", event.Explain(err).Error()}
	case event.Deeper(text, maxDepth):
		return fmt.Errorf("the body has more than %d levels of objects and arrays", maxDepth)
	default:
		return nil
	}
}

// isBareText reports whether the body is not even meant as JSON. A bare order number
// is text, since it may have a leading 0 or an e.
func (m *message) isBareText() bool { return m.textErr == nil && strings.IndexAny(m.text, `"[{`) != 0 }

// get returns what a path finds.
func (m *message) get(path string) (gjson.Result, error) {
	switch path {
	case keyPath:
		if len(strings.Fields(m.Key)) > 1 {
			return gjson.Result{}, errors.New("the message has several keys, and $key needs one")
		}
		return textValue(strings.TrimSpace(m.Key)), nil
	case idPath:
		return textValue(m.ID), nil
	case tagPath:
		return textValue(m.Tag), nil
	case bodyPath:
		if m.isBareText() {
			return textValue(m.text), nil
		}
		return gjson.Parse(m.text), m.jsonErr
	default:
		return gjson.Get(m.text, path), m.jsonErr
	}
}

// textValue returns a string, or nothing if it is empty or not UTF-8.
func textValue(text string) gjson.Result {
	quoted, err := jsontext.AppendQuote(nil, text)
	if text == "" || err != nil {
		return gjson.Result{}
	}
	return gjson.Result{Type: gjson.String, Str: text, Raw: string(quoted)}
}

// hasValue is false for nothing, null and empty text.
func hasValue(value gjson.Result) bool {
	return value.Type != gjson.Null && (value.Type != gjson.String || value.Str != "")
}

// scalarText returns a string's text, and any other value as it is written.
func scalarText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	if value.Type == gjson.Null {
		return ""
	}
	return value.Raw
}
