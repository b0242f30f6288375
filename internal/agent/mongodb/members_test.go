package mongodb

import (
	"reflect"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// MongoDB refuses a list in which a hidden or delayed member has a priority, and would so block a promotion, a hand-over or a recovery.
func TestAMemberThatMayLeadIsNeitherHiddenNorDelayed(t *testing.T) {
	for name, edit := range map[string]func(*member){"a vote": (*member).giveVote, "a hand-over": (*member).prefer} {
		m := member{Rest: bson.M{"hidden": true, "secondaryDelaySecs": 60, "buildIndexes": true}}
		if edit(&m); m.Priority == 0 || !reflect.DeepEqual(m.Rest, bson.M{"buildIndexes": true}) {
			t.Errorf("after %s: %+v", name, m)
		}
	}
}
