package ensemble

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

const longestCheck = 6 * time.Minute

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		call := input.(Call)
		return call.Write || call.Value == state, call.Value
	},
}

// CheckLinearizable checks each register's history. No value is written twice.
func CheckLinearizable(calls []Call) error {
	read := map[string]bool{}
	for _, call := range calls {
		if !call.Write && call.Value != "" {
			read[call.Value] = true
		}
	}
	if len(read) == 0 {
		return errors.New("no read has seen a write")
	}
	histories := map[string][]porcupine.Operation{}
	for _, call := range calls {
		end := int64(call.End.Sub(calls[0].Start))
		if call.End.IsZero() {
			// A write of unknown outcome may take effect at any later time. If nobody saw it, that may be never.
			if end = math.MaxInt64; !read[call.Value] {
				continue
			}
		}
		histories[call.Key] = append(histories[call.Key], porcupine.Operation{
			Input: call, Call: int64(call.Start.Sub(calls[0].Start)), Return: end,
		})
	}
	for _, key := range slices.Sorted(maps.Keys(histories)) {
		if result := porcupine.CheckOperationsTimeout(register, histories[key], longestCheck); result != porcupine.Ok {
			return fmt.Errorf("the history of %s, of %d calls, is %s", key, len(histories[key]), result)
		}
	}
	return nil
}
