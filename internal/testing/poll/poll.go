// Package poll waits for something that is bound to happen. Tests use package must instead.
package poll

import (
	"context"
	"fmt"
	"time"
)

const interval = 100 * time.Millisecond

// Until calls check until it returns nil. When time runs out, Until returns check's last error.
func Until(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	deadline := time.After(timeout)
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-deadline:
			return fmt.Errorf("after %s: %w", timeout, err)
		case <-time.After(interval):
		}
	}
}
