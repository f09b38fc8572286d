package mq

import (
	"context"
	"strconv"
	"strings"
)

// Settings returns a broker's settings.
func (a *Admin) Settings(ctx context.Context, broker string) (map[string]string, error) {
	response, err := a.askBroker(ctx, broker, frame{Code: codeSettings})
	settings := map[string]string{}
	for line := range strings.Lines(string(response.Body)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = value
	}
	return settings, err
}

// DiskUse returns how full the disk of a broker's messages is, from 0 to 1.
func (a *Admin) DiskUse(ctx context.Context, broker string) (float64, error) {
	runtime, err := parseBody[struct {
		Facts map[string]string `json:"table"`
	}](a.askBroker(ctx, broker, frame{Code: codeRuntime}))
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(runtime.Facts["commitLogDiskRatio"], 64)
}

// CheckNameServer reports whether one name server answers.
func (a *Admin) CheckNameServer(ctx context.Context, address string) error {
	_, err := a.peer(address).exchange(ctx, frame{Code: codeBrokers})
	return err
}
