package app

import (
	"fmt"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/service"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
)

// Service returns the rules of an enabled service.
func Service(cfg *config.Config, name string) (service.Service, error) {
	if enabled := cfg.EnabledServices(); !slices.Contains(enabled, name) {
		return nil, fmt.Errorf("%q is not one of the enabled services %v", name, enabled)
	}
	switch name {
	case notification.Name:
		texts, err := notification.LoadTexts()
		return notification.New(texts), err
	case points.Name:
		return points.New(), nil
	case warehouse.Name:
		return warehouse.New(), nil
	default:
		return service.Forwarder(), nil
	}
}
