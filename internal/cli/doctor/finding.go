package doctor

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Result is what a check has come to.
type Result string

// The results.
const (
	Passed  Result = "Passed"
	Warning Result = "Warning"
	Failed  Result = "Failed"
	// Unchecked is for what could not be seen. It says nothing of whether that is sound.
	Unchecked Result = "Unchecked"
)

// Finding is one check's word on one object.
type Finding struct {
	Check  string `json:"check"`
	Result Result `json:"result"`
	Object string `json:"object"`
	// Message is the cause, or what was seen to be sound. Fix is "" only for what has passed.
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func of(check string, findings []Finding) []Finding {
	for i := range findings {
		findings[i].Check = check
	}
	return findings
}

func one(result Result, object, message, fix string) []Finding {
	return []Finding{{Result: result, Object: object, Message: message, Fix: fix}}
}

// unread is for an object that a request did not return.
func unread(object string, err error) []Finding {
	if apierrors.IsForbidden(err) {
		return one(Unchecked, object, err.Error(), "run this as a user who has that right")
	}
	return one(Unchecked, object, err.Error(), "run this again once that request succeeds")
}

// orPassed passes a check that has found nothing else.
func orPassed(findings []Finding, object, message string) []Finding {
	if len(findings) > 0 {
		return findings
	}
	return one(Passed, object, message, "")
}

// listed keeps a message about a large fleet short.
func listed(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func clustersNamed(names ...string) string {
	if len(names) == 1 {
		return "Cluster " + names[0]
	}
	return "Clusters " + listed(names)
}
