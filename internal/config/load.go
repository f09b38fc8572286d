package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

const envPrefix = "ORDERFLOW_"

var envSpelling = strings.NewReplacer(".", "_", "-", "_")

// EnvName returns the environment variable that sets a key.
func EnvName(key string) string { return envPrefix + strings.ToUpper(envSpelling.Replace(key)) }

// AddFlags adds --config, and a flag named after each key. Help shows only
// --config, so that a command's own flags stand out.
func AddFlags(flags *pflag.FlagSet) {
	flags.String("config", os.Getenv(EnvName("config")), "settings `file`; its fixed keys are also flags, such as --redis.url")
	for key, value := range defaults {
		flags.String(key, value, "")
		flags.Lookup(key).Hidden = true
	}
}

// Load reads the defaults, the file, the environment and the flags. Each
// overrides those before it.
func Load(flags *pflag.FlagSet) (*Config, error) {
	v := viper.New()
	if path := flags.Lookup("config").Value.String(); path != "" {
		v.SetConfigFile(path)
		v.SetConfigType("yaml")
		if err := v.ReadInConfig(); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
	}
	known := maps.Clone(defaults)
	for _, name := range serviceNames(v) {
		for key, value := range serviceDefaults {
			known["services."+name+"."+key] = value
		}
	}
	for _, key := range pointsKeys(v) {
		known[key] = ""
	}
	secrets := slices.DeleteFunc(slices.Collect(maps.Keys(known)), func(key string) bool { return !isSecret(key) })
	for _, key := range secrets {
		known[key+fileSuffix] = ""
	}
	errs := unknownKeys(v, known)
	for key, value := range known {
		v.SetDefault(key, value)
		errs = append(errs, v.BindEnv(key, EnvName(key)))
		if flag := flags.Lookup(key); flag != nil {
			errs = append(errs, v.BindPFlag(key, flag))
		}
	}
	for _, key := range secrets {
		errs = append(errs, readSecretFile(v, key))
	}
	var c Config
	err := errors.Join(errs...)
	if err == nil {
		err = v.Unmarshal(&c, viper.DecodeHook(decodeHook))
	}
	if err == nil {
		err = readPlainForm(v, &c.PlainForm)
	}
	if v.GetString("redis.min_replicas") == "" {
		c.Redis.MinReplicas = nil
	}
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return nil, fmt.Errorf("bad settings:\n%w", err)
	}
	return &c, nil
}

var definingKey = regexp.MustCompile(`_(WEBHOOK_URL(_FILE)?|CUSTOM)$`)

// serviceNames finds the services that are built in, in the file, or only in
// the environment. Viper reads a variable only for a key that it knows.
func serviceNames(v *viper.Viper) []string {
	names := slices.AppendSeq(slices.Clone(BuiltInServices), maps.Keys(v.GetStringMap("services")))
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		rest, isService := strings.CutPrefix(variable, EnvName("services."))
		spelled := definingKey.ReplaceAllString(rest, "")
		if isService && spelled != rest && value != "" {
			names = append(names, strings.ToLower(strings.ReplaceAll(spelled, "_", "-")))
		}
	}
	return names
}

var pointsKey = regexp.MustCompile(`^(?i:(?:` + envPrefix + `)?points[._]minor_units[._]([a-z]{3}))(?:=.|$)`)

// pointsKeys finds the currencies that have a price of their own.
func pointsKeys(v *viper.Viper) (keys []string) {
	for _, candidate := range append(v.AllKeys(), os.Environ()...) {
		if match := pointsKey.FindStringSubmatch(candidate); match != nil {
			keys = append(keys, "points.minor_units."+strings.ToLower(match[1]))
		}
	}
	return keys
}

func unknownKeys(file *viper.Viper, known map[string]string) []error {
	var errs []error
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		if _, ok := known[key]; ok {
			continue
		}
		isSection := slices.ContainsFunc(slices.Collect(maps.Keys(known)), func(k string) bool {
			return strings.HasPrefix(k, key+".")
		})
		switch {
		case !isSection:
			errs = append(errs, fmt.Errorf("%s is not a known key", key))
		case file.Get(key) != nil:
			errs = append(errs, fmt.Errorf("%s is a section, and takes keys rather than a value", key))
		}
	}
	return errs
}

var decodeHook = mapstructure.ComposeDecodeHookFunc(
	refuseGuesses,
	splitList,
	mapstructure.StringToTimeDurationHookFunc(),
	mapstructure.TextUnmarshallerHookFunc(),
)

// refuseGuesses stops the conversions that would silently change a value:
// YAML reads the token 0123 as 83, and a timeout of 10 would be nanoseconds.
func refuseGuesses(from, to reflect.Value) (any, error) {
	switch isText := from.Kind() == reflect.String; {
	case to.Kind() == reflect.String && !isText:
		return nil, errors.New("must be text; put it in quotes")
	case to.Type() == reflect.TypeFor[time.Duration]() && !isText:
		return nil, errors.New("needs a unit, as in 10s")
	case to.CanInt() && from.CanFloat() && from.Float() != float64(int64(from.Float())):
		return nil, errors.New("must be a whole number")
	}
	return from.Interface(), nil
}

// splitList takes commas, and the semicolons that RocketMQ's own tools use.
func splitList(from, to reflect.Value) (any, error) {
	if from.Kind() != reflect.String || to.Kind() != reflect.Slice {
		return from.Interface(), nil
	}
	return strings.FieldsFunc(from.String(), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }), nil
}
