package model_test

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

func TestListSome(t *testing.T) {
	for _, c := range []struct{ names, separator, want string }{
		{"", " and ", ""},
		{"a", " and ", "a"},
		{"a b", " or ", "a or b"},
		{"a b c", " and ", "a, b and c"},
		{"a b c", "; ", "a; b; c"},
		{"a b c d e f g h i j k l", " and ", "a, b, c, d, e, f, g, h, i, j and 2 more"},
	} {
		names := strings.Fields(c.names)
		if got := model.ListSome(names, c.separator); got != c.want || strings.Join(names, " ") != c.names {
			t.Errorf("%q gives %q and leaves %q, want %q", c.names, got, names, c.want)
		}
	}
}
