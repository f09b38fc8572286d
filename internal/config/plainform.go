package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"orderflow/internal/mapping"
	"orderflow/internal/naming"
)

const forwardKey, messagesKey = "plain_form.forward", "plain_form.messages"

// ForwardNothing is how a variable or a flag writes an empty plain_form.forward.
const ForwardNothing = "[]"

// readPlainForm reads the two settings that Viper cannot: it takes no list for an
// empty one, and does not say which entry of a list is wrong.
func readPlainForm(v *viper.Viper, s *mapping.Settings) error {
	switch text, isText := v.Get(forwardKey).(string); {
	case isText && text == "":
		s.Forward = nil
	case text == ForwardNothing || len(s.Forward) == 0:
		s.Forward = []string{}
	}
	written := v.Get(messagesKey)
	if text, isText := written.(string); isText { // from a variable or a flag
		written = nil
		if err := yaml.Unmarshal([]byte(text), &written); err != nil {
			return fmt.Errorf("%s: %w", messagesKey, err)
		}
	}
	entries, isList := written.([]any)
	if !isList && written != nil {
		return fmt.Errorf("%s must be a list, with a - before each entry", messagesKey)
	}
	var errs []error
	for i, entry := range entries {
		var e mapping.Entry
		decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
			Result: &e, ErrorUnused: true, WeaklyTypedInput: true, DecodeHook: mapstructure.ComposeDecodeHookFunc(readLiteral, refuseGuesses),
		})
		if err == nil {
			err = decoder.Decode(entry)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", mapping.EntryName(i), err))
		}
		s.Messages = append(s.Messages, e)
	}
	return errors.Join(errs...)
}

// readLiteral lets a condition name a whole number or a flag without quotes.
func readLiteral(from, to reflect.Value) (any, error) {
	if to.Type() == reflect.TypeFor[mapping.Literal]() && (from.CanInt() || from.Kind() == reflect.Bool) {
		return fmt.Sprint(from.Interface()), nil
	}
	return from.Interface(), nil
}

func (c *Config) checkPlainForm(p *problems) {
	p.expect(c.Intake.MaxHeld >= 1, "intake.max_held", "must be 1 or more")
	p.expect(c.Intake.MaxHeldMiB >= 1 && c.Intake.MaxHeldMiB < 1<<40, "intake.max_held_mib", "must be 1 or more")
	s := c.PlainForm
	if !s.Enabled && s.AmountUnit == "" {
		s.AmountUnit = "minor" // it is needed only once messages are read
	}
	if _, err := mapping.New(s, nil); err != nil {
		*p = append(*p, err)
	}
	for i, e := range s.Messages {
		p.expect(e.Topic == "" || topicPattern.MatchString(e.Topic), mapping.EntryName(i)+": topic", topicRule)
	}
	if !s.Enabled {
		return
	}
	callsOut := slices.ContainsFunc(c.EnabledServices(), func(name string) bool { return c.Services[name].Webhook.URL != "" })
	p.expect(s.Forward != nil || !callsOut, forwardKey,
		`must say which of the messages' other fields reach webhooks: a list such as [shopId, address], "*" for all, or [] for none`)
	p.expect(!c.Services[naming.Intake].Enabled, "services."+naming.Intake, "has the name under which plain-form messages are read")
}
