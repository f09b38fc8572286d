package app

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/text/transform"

	"orderflow/internal/config"
	"orderflow/internal/ops"
	"orderflow/internal/order"
	"orderflow/internal/service"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
)

// Service returns the rules of an enabled service.
func Service(cfg *config.Config, name string) (service.Service, error) {
	if enabled := cfg.EnabledServices(); !slices.Contains(enabled, name) {
		return nil, fmt.Errorf("%q is not one of the enabled services %v", name, enabled)
	}
	if cfg.Services[name].Custom {
		return nil, fmt.Errorf("services.%s.custom is set, so it runs as a program of its own", name)
	}
	switch name {
	case notification.Name:
		texts, err := loadTexts(cfg.Notification)
		if err != nil {
			return nil, fmt.Errorf("notification.templates: %w", err)
		}
		return notification.New(texts), nil
	case points.Name:
		return points.New(cfg.Points.Price), nil
	case finance.Name:
		return finance.New(), nil
	case warehouse.Name:
		return warehouse.New(), nil
	default:
		return service.Forwarder(), nil
	}
}

// Rules gives operators' tools the rules of the built-in services. A program of
// the user's own, or a service that the settings lack, has none.
func Rules(cfg *config.Config) ops.Rules {
	return func(name string) service.Service {
		rules, err := Service(cfg, name)
		if err != nil {
			return nil
		}
		return rules
	}
}

func loadTexts(settings config.Notification) (*notification.Texts, error) {
	var own []byte
	if settings.Templates != "" {
		saved, err := os.ReadFile(settings.Templates)
		if err == nil {
			own, _, err = transform.Bytes(order.AsUTF8(), saved)
		}
		if err != nil {
			return nil, err
		}
	}
	return notification.LoadTexts(settings.Language, own)
}
