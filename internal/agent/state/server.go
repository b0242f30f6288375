package state

import "github.com/quorum-scheduler/quorum-scheduler/framework/driver"

type (
	Server      = driver.Server
	View        = driver.View
	Observation = driver.Observation
	Mode        = driver.Mode
	Start       = driver.Start
)

const (
	Found   = driver.Found
	Join    = driver.Join
	Resume  = driver.Resume
	Recover = driver.Recover
)
