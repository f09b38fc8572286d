package console

import (
	"regexp"
	"strings"
)

const (
	// shortestPhone is how many digits make a number suspect when nothing names it a phone.
	shortestPhone = 7
	shownDigits   = 2
)

var (
	// namedPhone finds a field's value, also where the JSON is quoted or cut off.
	namedPhone = regexp.MustCompile(`(?i)((?:phone|mobile)\w*\\*"?\s*[:=]\s*\\*"?)([+(\d][\d ().-]*)`)
	// number tries first what is known to be no phone: a UUID, a hexadecimal id,
	// a date, an address with its port, or an id such as O10000001.
	number = regexp.MustCompile(`([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{16,}|\d{4}-\d\d-\d\dT|` +
		`(?:\d{1,3}\.){3}\d{1,3}:\d+|\b[A-Z]\d{1,9}\b)|\+?\d(?:[ ().-]{0,3}\d)+`)
)

// maskPhones hides whatever may be a phone number. A receiver's answer has no
// known form, so a long number is hidden when in doubt.
func maskPhones(text string) string {
	text = namedPhone.ReplaceAllStringFunc(text, func(field string) string {
		parts := namedPhone.FindStringSubmatch(field)
		return parts[1] + hideDigits(parts[2])
	})
	return number.ReplaceAllStringFunc(text, func(found string) string {
		if number.FindStringSubmatch(found)[1] != "" || countDigits(found) < shortestPhone {
			return found
		}
		return hideDigits(found)
	})
}

func hideDigits(phone string) string {
	hidden := countDigits(phone)
	if hidden >= shortestPhone {
		hidden -= shownDigits
	}
	return strings.Map(func(r rune) rune {
		if !isDigit(r) || hidden == 0 {
			return r
		}
		hidden--
		return '•'
	}, phone)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func countDigits(s string) (n int) {
	for _, r := range s {
		if isDigit(r) {
			n++
		}
	}
	return n
}
