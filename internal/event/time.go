package event

import (
	"cmp"
	"errors"
	"regexp"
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

// UnmarshalText reads what ParseTime does.
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTime(string(text))
	return err
}

// looseTime matches what common libraries write beside RFC 3339: a space for the T or
// before the zone, no seconds, a zone of +0800 or +08, and Java's [Asia/Shanghai] at the end.
var looseTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:[Zz]|([+-]\d\d):?(\d\d)?)(?:\[[^]]+])?$`)

// ParseTime reads RFC 3339 and its near spellings. A time without a zone is refused, not guessed.
func ParseTime(text string) (Time, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		if m := looseTime.FindStringSubmatch(text); m != nil {
			parsed, err = time.Parse(time.RFC3339, m[1]+"T"+m[2]+cmp.Or(m[3], ":00")+cmp.Or(m[4], "+00")+":"+cmp.Or(m[5], "00"))
		}
	}
	if err != nil {
		return 0, errors.New("must be a time with a zone, such as 2027-01-02T14:00:00+08:00")
	}
	if parsed.UnixMilli() <= 0 || parsed.UTC().Year() > 9999 {
		return 0, errors.New("must be between the years 1970 and 9999")
	}
	return TimeOf(parsed), nil
}
