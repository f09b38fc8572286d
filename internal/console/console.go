// Package console is the operators' web console. It shows and does what
// package ops offers, in pages that are rendered on the server.
package console

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/config"
	"orderflow/internal/ops"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
	"orderflow/internal/web"
)

const (
	layoutInterval = 2 * time.Second
	// requestTimeout is within the server's own, so that the browser gets an answer.
	requestTimeout = 90 * time.Second
	maxFormBytes   = 16 << 10

	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

type console struct {
	cfg    *config.Config
	health *telemetry.Health
	// deployment is nil until Redis has been reached and is set up.
	deployment atomic.Pointer[ops.Deployment]
	history    history
}

// Run serves the console until ctx ends. The rules are for previews.
func Run(ctx context.Context, cfg *config.Config, rules ops.Rules) error {
	if err := cfg.Console.CheckExposure("console"); err != nil {
		return err
	}
	listener, err := web.Listen(ctx, "console.listen", cfg.Console.Listen)
	if err != nil {
		return err
	}
	slog.Info("console started", "env", cfg.Env, "url", "http://"+listener.Addr().String())
	c := &console{cfg: cfg, health: telemetry.NewHealth()}
	c.health.Starting("Redis")

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return web.Serve(ctx, listener, c.routes()) })
	tasks.Go(func() error { return c.follow(ctx, rules) })
	err = tasks.Wait()
	if d := c.deployment.Load(); d != nil {
		d.Close()
	}
	return err
}

// follow waits for the deployment, and then keeps its layout and the charts current.
func (c *console) follow(ctx context.Context, rules ops.Rules) error {
	var d *ops.Deployment
	err := pace.Retry(ctx, func() (err error) {
		if d, err = ops.Open(ctx, c.cfg); errors.Is(err, store.ErrUnfit) {
			return pace.Final(err)
		} else if err != nil {
			c.health.Report("Redis", err)
		}
		return err
	})
	if err != nil {
		return err
	}
	d.Rules = rules
	c.deployment.Store(d)
	pace.Every(ctx, layoutInterval, func() {
		err := d.DB.Refresh(ctx)
		if c.health.Report("Redis", err); err == nil {
			_, _, _ = c.history.read(ctx, d.Status, idleInterval) // a failure leaves a gap in the charts
		}
	})
	return nil
}

func (c *console) routes() http.Handler {
	pages := http.NewServeMux()
	pages.Handle("GET /{$}", c.serve(c.overview))
	pages.Handle("GET /order", c.serve(orderPage))
	pages.Handle("GET /parked", c.serve(parkedPage))
	pages.Handle("GET /group", c.serve(groupPage))
	pages.Handle("GET /audit", c.serve(auditPage))
	pages.Handle("POST /retry", c.serve(retry))
	pages.Handle("POST /skip", c.serve(skip))
	pages.Handle("POST /pause", c.serve(c.setPaused(true)))
	pages.Handle("POST /resume", c.serve(c.setPaused(false)))
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		c.write(w, r, refusal(http.StatusNotFound, "There is no such page", "Search for an order, or go to the overview."))
	})

	mux := http.NewServeMux()
	c.health.Routes(mux)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("/", c.guard(pages))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		mux.ServeHTTP(w, r)
	})
}

// handler answers one route. An error means that the deployment could not be reached.
type handler func(r *http.Request, d *ops.Deployment) (reply, error)

func (c *console) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		d := c.deployment.Load()
		if problem := c.health.Problems()["Redis"]; d == nil || problem != "" {
			c.write(w, r, outage(r, "Waiting for Redis", problem))
			return
		}
		answer, err := h(r.WithContext(ctx), d)
		if err != nil {
			answer = outage(r, "That did not go through", fmt.Sprint(err))
		}
		c.write(w, r, answer)
	})
}

func outage(r *http.Request, title, cause string) reply {
	answer := refusal(http.StatusServiceUnavailable, title, cause)
	answer.Live = r.Method == http.MethodGet // so the page comes back by itself
	return answer
}
