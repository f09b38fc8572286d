package event

import (
	"errors"
	"time"
)

// Time is an instant in milliseconds since the Unix epoch. As text it is
// RFC 3339 in UTC.
type Time int64

const timeLayout = "2006-01-02T15:04:05.000Z"

// TimeOf rounds t down to a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns t moved by d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// UTC returns t as a standard time.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

func (t Time) String() string { return t.UTC().Format(timeLayout) }

// MarshalText writes t in UTC, with milliseconds.
func (t Time) MarshalText() ([]byte, error) { return t.UTC().AppendFormat(nil, timeLayout), nil }

// UnmarshalText reads RFC 3339. A time without a zone is refused, not guessed.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return errors.New("must be a time with a zone, such as 2027-01-02T14:00:00+08:00")
	}
	if parsed.UnixMilli() <= 0 || parsed.UTC().Year() > 9999 {
		return errors.New("must be between the years 1970 and 9999")
	}
	*t = TimeOf(parsed)
	return nil
}
