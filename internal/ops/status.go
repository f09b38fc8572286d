package ops

import (
	"context"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/naming"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// Status is how a deployment is doing.
type Status struct {
	Env    string         `json:"env"`
	Time   event.Time     `json:"time"`
	Outbox outbox.Backlog `json:"outbox"`
	// Overpaid counts the orders whose buyers are owed an overpayment.
	Overpaid store.Tally     `json:"overpaid"`
	Services []ServiceStatus `json:"services"`
	// Intake is nil unless foreign messages are read, or some are still held.
	Intake *IntakeStatus `json:"intake,omitempty"`
	// Queues is in the order of each service's QueueLag.
	Queues []QueueStatus `json:"queues"`
	// RedisMemory is how full Redis is, from 0 to 1.
	RedisMemory float64 `json:"redisMemory"`
	// Skew is the fullest queue's messages over the mean; 1 is even.
	Skew float64 `json:"skew"`
	// BrokerError says why the lags are unknown, if they are.
	BrokerError string `json:"brokerError,omitempty"`
	// BrokersDown lists those whose shards have moved to others.
	BrokersDown []string        `json:"brokersDown,omitempty"`
	Producers   []store.Process `json:"producers"`
	Alerts      []Alert         `json:"alerts"`
}

// Readers returns the services, and the intake if there is one.
func (s *Status) Readers() []ServiceStatus {
	if s.Intake == nil {
		return s.Services
	}
	return append(slices.Clip(s.Services), s.Intake.ServiceStatus)
}

// QueueStatus is a queue, and how many messages it has ever had.
type QueueStatus struct {
	naming.Queue

	Messages int64 `json:"messages"`
}

// ServiceStatus is how one service is doing.
type ServiceStatus struct {
	inbox.Stats

	Name     string          `json:"name"`
	Group    string          `json:"group"`
	Replicas []store.Process `json:"replicas"`
	// Lag counts the messages that wait on the broker; the oldest was stored at LagSince.
	Lag      int64      `json:"lag"`
	LagSince event.Time `json:"lagSince,omitzero"`
	QueueLag []int64    `json:"queueLag"`

	// PausedBy is set while an operator has paused the service.
	PausedBy *store.Operator              `json:"pausedBy,omitempty"`
	Held     map[inbox.Reason]store.Tally `json:"held"`
}

// Status reads the deployment's state. Its cost does not grow with the number of orders.
func (d *Deployment) Status(ctx context.Context) (Status, error) {
	status := Status{Env: d.DB.Env, BrokersDown: d.DB.Layout().Down}
	processes, err := d.DB.Processes(ctx)
	if err != nil {
		return status, err
	}
	if status.RedisMemory, err = d.DB.MemoryUse(ctx); err != nil {
		return status, err
	}
	status.Producers = replicasOf("", processes)
	if status.Outbox, err = d.orders.Measure(ctx); err != nil {
		return status, err
	}
	if status.Overpaid, err = d.orders.Overpaid(ctx); err != nil {
		return status, err
	}
	for _, service := range d.services {
		s, err := d.serviceStatus(ctx, service)
		if err != nil {
			return status, err
		}
		s.Replicas = replicasOf(s.Name, processes)
		status.Services = append(status.Services, s)
	}
	status.Intake, err = d.intakeStatus(ctx, status.Producers)
	if err != nil {
		return status, err
	}
	if err := d.measureLag(ctx, &status); err != nil {
		status.BrokerError = err.Error()
	}
	if status.Time, err = d.DB.Now(ctx); err != nil {
		return status, err
	}
	status.Skew = skew(status.Queues, d.DB.Layout().Active())
	status.Alerts = status.alerts(d.Config.Alerts.After)
	return status, nil
}

func replicasOf(service string, processes []store.Process) []store.Process {
	return slices.DeleteFunc(slices.Clone(processes), func(p store.Process) bool { return p.Service != service })
}

func (d *Deployment) serviceStatus(ctx context.Context, service *inbox.Store) (s ServiceStatus, err error) {
	s = ServiceStatus{Name: service.Service, Group: d.group(service.Service, d.DB.Layout().Topic()), Held: map[inbox.Reason]store.Tally{}}
	for _, reason := range inbox.Stuck {
		if s.Held[reason], err = service.Tally(ctx, reason); err != nil {
			return s, err
		}
	}
	if s.PausedBy, err = d.DB.Pause(ctx, s.Name); err != nil {
		return s, err
	}
	s.Stats, err = service.Stats(ctx)
	return s, err
}

func (d *Deployment) measureLag(ctx context.Context, status *Status) error {
	queues, err := d.queues(ctx)
	if err != nil {
		return err
	}
	for _, queue := range queues {
		end, err := d.admin.MaxOffset(ctx, queue)
		if err != nil {
			return err
		}
		status.Queues = append(status.Queues, QueueStatus{queue, end})
		for i := range status.Services {
			s := &status.Services[i]
			if err := d.addLag(ctx, s, d.group(s.Name, queue.Topic), queue, end); err != nil {
				return err
			}
		}
	}
	if status.Intake == nil {
		return nil
	}
	return d.measureIntakeLag(ctx, &status.Intake.ServiceStatus)
}

func (d *Deployment) measureIntakeLag(ctx context.Context, s *ServiceStatus) error {
	queues, err := d.intake.Queues(ctx)
	for _, queue := range queues {
		end, err := d.admin.MaxOffset(ctx, queue)
		if err == nil {
			err = d.addLag(ctx, s, d.intake.Group(queue.Topic), queue, end)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// addLag adds what a group has not acknowledged of a queue, which ends at the given offset.
func (d *Deployment) addLag(ctx context.Context, s *ServiceStatus, group string, queue naming.Queue, end int64) error {
	first, err := d.admin.FirstUnread(ctx, group, queue)
	var lag int64
	for _, m := range first {
		lag = max(0, end-m.Position.Offset)
		if s.LagSince == 0 || m.Stored < s.LagSince {
			s.LagSince = m.Stored
		}
	}
	s.Lag, s.QueueLag = s.Lag+lag, append(s.QueueLag, lag)
	return err
}

func skew(queues []QueueStatus, inUse []naming.Queue) float64 {
	var most, all int64
	for _, q := range queues {
		if slices.Contains(inUse, q.Queue) {
			most, all = max(most, q.Messages), all+q.Messages
		}
	}
	if all == 0 {
		return 1
	}
	return float64(most) * float64(len(inUse)) / float64(all)
}
