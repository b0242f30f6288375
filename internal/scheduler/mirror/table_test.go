package mirror

import (
	"maps"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

type item struct {
	key   types.NamespacedName
	group int
}

func (i *item) Key() types.NamespacedName { return i.key }
func (i *item) Group() int                { return i.group }

func TestATableAndItsEventsAgreeWithAMap(t *testing.T) {
	const groups = 3
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := func() *item {
			letter := func() string { return string(rune('a' + random.IntN(3))) }
			return &item{types.NamespacedName{Namespace: letter(), Name: letter()}, random.IntN(groups)}
		}
		table, first := newTable(func(i *item) (*item, error) { return i, nil }), draw()
		want, told := map[types.NamespacedName]*item{first.key: first}, map[types.NamespacedName]*item{}
		must.Succeed(t, table.Add(first))
		table.Watch(func(before, after *item) {
			if after == nil {
				delete(told, before.key)
			} else if was := told[after.key]; was != before || table.Get(after.key) != after {
				t.Fatalf("seed %d: %v became %v, and the last event had %v", seed, before, after, was)
			} else {
				told[after.key] = after
			}
		})
		for range 50 {
			switch next := draw(); random.IntN(8) {
			case 0:
				other := draw()
				want = map[types.NamespacedName]*item{next.key: next}
				want[other.key] = other
				must.Succeed(t, table.Replace([]any{next, other}, ""))
			case 1, 2:
				delete(want, next.key)
				must.Succeed(t, table.Delete(next))
			default:
				want[next.key] = next
				must.Succeed(t, table.Update(next))
			}
			grouped := 0
			for group := range groups {
				grouped += len(table.In(group))
			}
			for _, row := range want {
				if row.group != 0 && sets.New(table.In(row.group)...).Has(row) {
					grouped--
				}
				if table.Get(row.key) != row || !sets.New(table.Named(row.key.Name)...).Has(row) {
					t.Fatalf("seed %d: %v is not found", seed, row)
				}
			}
			if !maps.Equal(told, want) || len(table.All()) != len(want) || grouped != 0 {
				t.Fatalf("seed %d: the table has %v, with %d strays in groups, and told of %v; want %v", seed, table.All(), grouped, told, want)
			}
		}
	}
}
