package contract_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"orderflow/contract/internal/spec"
	"orderflow/internal/event"
)

// patternProbes lie on both sides of each pattern, by the name of its field.
var patternProbes = map[string][]string{
	"orderId":  {"订单/1", "O 1"},
	"currency": {"JPY", "cny", "CN", "CNYY", "C1Y"},
	"phone": {
		"110", "11", "(010) 1234-56.78", "++86138", "-138", "138x1", "138#1",
		"+" + strings.Repeat("1", 31), strings.Repeat("1", 32),
	},
}

// The decoder's checks are code, which can drift from the frozen rules without
// changing any schema.
func TestTheDecoderKeepsToTheFrozenRules(t *testing.T) {
	for _, g := range goldens(t) {
		body := parse[object](t, g.body)
		walk(body, string(spec.KindOf(g.want)), func(path string, o object) {
			for name, original := range maps.Clone(o) {
				if name == "subject" || name == "dataversion" {
					continue // one follows orderId, and the other picks the rules
				}
				try := func(value any) error {
					if o[name] = value; value == nil {
						delete(o, name)
					}
					if name == "orderId" {
						body["subject"] = value
						defer func() { body["subject"] = original }()
					}
					_, err := decode(marshal(t, body))
					o[name] = original
					return err
				}
				within, beyond := edges(name, g.fields[spec.Join(path, name)], original)
				for _, value := range within {
					assert.NoError(t, try(value), "%s: %s may be %.40v", g.name, name, value)
				}
				if g.version == event.Version { // a later one may allow more
					for _, value := range beyond {
						assert.Error(t, try(value), "%s: %s may not be %.40v", g.name, name, value)
					}
				}
			}
		})
	}
}

// edges returns values just within a field's rule, and just beyond it. Nil
// stands for leaving the field out.
func edges(name string, f spec.Field, example any) (within, beyond []any) {
	add := func(last, next any) { within, beyond = append(within, last), append(beyond, next) }
	if !f.Required {
		within = append(within, nil)
	}
	if f.Minimum != nil {
		add(*f.Minimum, *f.Minimum-1)
	}
	if f.Maximum != nil {
		add(*f.Maximum, *f.Maximum+1)
	}
	if f.MaxBytes > 0 {
		add(strings.Repeat("x", f.MaxBytes), strings.Repeat("x", f.MaxBytes-1)+"é")
	} else if f.MaxLength > 0 {
		add(strings.Repeat("字", f.MaxLength), strings.Repeat("x", f.MaxLength+1))
	}
	if list, ok := example.([]any); ok && f.MaxItems > 0 {
		add(slices.Repeat(list[:1], f.MaxItems), slices.Repeat(list[:1], f.MaxItems+1))
	}
	for _, probe := range patternProbes[name] {
		if regexp.MustCompile(f.Pattern).MatchString(probe) {
			within = append(within, probe)
		} else {
			beyond = append(beyond, probe)
		}
	}
	return within, beyond
}
