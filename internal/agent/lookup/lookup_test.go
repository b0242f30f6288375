package lookup

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
)

func TestEachNameHasItsOwnResult(t *testing.T) {
	down := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the name server is down")
	}}
	results := All(t.Context(), down, []string{"db-0.east.test", "127.0.0.9"})
	if failed := results[0]; failed.Name != "db-0.east.test" || failed.Addresses != nil || !strings.Contains(failed.Error, "is down") {
		t.Errorf("a name without a server gives %+v", failed)
	}
	if found := results[1]; found.Error != "" || !slices.Equal(found.Addresses, []string{"127.0.0.9"}) {
		t.Errorf("an address gives %+v", found)
	}
}
