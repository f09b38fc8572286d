package dev

import (
	"context"
	"sync"

	"orderflow/internal/config"
	"orderflow/internal/service/notification"
	"orderflow/internal/web"
	"orderflow/internal/webhook"
)

// startGateway stands in for an SMS gateway, unless the user has set one. It
// prints what it gets.
func (s *session) startGateway(ctx context.Context) (stop func(), err error) {
	if s.InfraOnly || s.Config.Services[notification.Name].Webhook.URL != "" {
		return func() {}, nil
	}
	secret := webhook.NewSecret()
	sink, err := webhook.NewSink(secret, s.Out)
	if err != nil {
		return nil, err
	}
	listener, err := web.Listen(ctx, "services.notification.webhook.url", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.env = append(s.env,
		config.EnvName("services.notification.webhook.url")+"=http://"+listener.Addr().String(),
		config.EnvName("services.notification.webhook.secret")+"="+string(secret))
	if s.Config.PlainForm.Forward == nil { // the user's own settings needed none
		s.env = append(s.env, config.EnvName("plain_form.forward")+"="+config.ForwardNothing)
	}

	// It outlives ctx, so that calls under way at Ctrl-C can finish.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(ctx, listener, sink) }) // the service reports a gateway that fails
	return func() { cancel(); serving.Wait() }, nil
}
