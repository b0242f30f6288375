// Package must ends a test when something that the test needs does not hold.
//
// A patience only bounds a failing test: a passing one waits no longer than it must.
package must

import (
	"context"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

// Succeed ends the test if err is not nil.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Value returns the result of a call that cannot fail unless the test is wrong, and panics if it did.
func Value[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Eventually calls check until it returns nil, and ends the test with check's last error if patience runs out.
func Eventually(t testing.TB, patience time.Duration, check func(context.Context) error) {
	t.Helper()
	Succeed(t, poll.Until(t.Context(), patience, check))
}

// Await is Eventually for a check whose error does not say what the test waits for.
func Await(t testing.TB, patience time.Duration, what string, check func(context.Context) error) {
	t.Helper()
	if err := poll.Until(t.Context(), patience, check); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}
