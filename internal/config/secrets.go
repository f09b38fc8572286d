package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/viper"
)

// Secret is text that must not be logged or shown.
type Secret string

func (Secret) String() string { return "[secret]" }

// MarshalText hides the secret from encoders.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// fileSuffix turns a secret's key into the key of a file that holds it.
const fileSuffix = "_file"

func isSecret(key string) bool {
	name := key[strings.LastIndex(key, ".")+1:]
	return name == "url" || name == "token" || name == "secret" || name == "access_key" || name == "secret_key" || name == "otlp_endpoint"
}

func readSecretFile(v *viper.Viper, key string) error {
	path := v.GetString(key + fileSuffix)
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s%s: %w", key, fileSuffix, err)
	}
	// An empty token would mean "no token".
	secret := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if secret == "" {
		return fmt.Errorf("%s%s: %s is empty", key, fileSuffix, path)
	}
	v.Set(key, secret)
	return nil
}
