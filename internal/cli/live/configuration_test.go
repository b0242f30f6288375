package live

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestWhatMembersHaveLoaded(t *testing.T) {
	hub := digests{"ca.crt": {"new"}}
	for name, test := range map[string]struct {
		latest           digests
		loaded           map[string]string
		lacks, unchecked bool
	}{
		"the latest":                     {hub, map[string]string{"ca.crt": "new"}, false, false},
		"an earlier one":                 {hub, map[string]string{"ca.crt": "old"}, true, false},
		"a report that does not say":     {hub, nil, false, true},
		"nothing that the pod can mount": {digests{}, nil, false, false},
	} {
		var p Progress
		p.compare([]v1alpha1.Member{{ID: 1}}, map[int32]v1alpha1.MemberStatus{1: {Loaded: test.loaded}}, test.latest)
		if (p.Lacks != "") != test.lacks || (p.Unchecked != "") != test.unchecked {
			t.Errorf("%s: got %q and %q", name, p.Lacks, p.Unchecked)
		}
	}
}
