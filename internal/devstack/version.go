package devstack

import (
	"fmt"
	"slices"
)

// Version is a release of RocketMQ. As a [flag.Value] it accepts only those that a stack can run.
type Version string

// Each version has a folder of its name under java.
const (
	RocketMQ5 Version = "5.5.0"
	RocketMQ4 Version = "4.9.7"
)

func (v Version) String() string { return string(v) }

// Set changes v to the named version.
func (v *Version) Set(name string) error {
	known := []Version{RocketMQ5, RocketMQ4}
	if !slices.Contains(known, Version(name)) {
		return fmt.Errorf("choose from %v", known)
	}
	*v = Version(name)
	return nil
}
