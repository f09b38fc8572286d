package service

import "time"

// Kind says what a failure means for its order.
type Kind int

const (
	// Uncertain is any error that is not marked. It is retried, and parks the
	// order if it keeps failing while other orders succeed.
	Uncertain Kind = iota
	// Permanent parks the order at once.
	Permanent
	// Unavailable is retried without limit.
	Unavailable
)

// Failure is an error whose kind is known.
type Failure struct {
	Kind Kind
	// Err is logged and groups parked orders, so it holds nothing of one order.
	Err error
	// Detail is shown only to an operator who asks about the order.
	Detail string
	// RetryAfter is the least time before the next attempt.
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Refuse marks an error that no retry will mend, such as bad data.
func Refuse(err error) error { return &Failure{Kind: Permanent, Err: err} }
