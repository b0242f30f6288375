package sidecar

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestARoundThatHangsEndsTheSidecar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rounds := 0
		err := repeat(t.Context(), time.Second, roundTimeout, func(ctx context.Context) bool {
			rounds++
			if rounds == 100 {
				<-ctx.Done()
			}
			return false
		})
		synctest.Wait()
		if !strings.Contains(fmt.Sprint(err), "has not ended") || rounds != 100 {
			t.Errorf("got %v after %d rounds", err, rounds)
		}
	})
}
