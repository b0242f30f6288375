package real_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// metric is one series, summed over some pods in karmada-system.
type metric struct {
	cluster *fleet.Cluster
	pods    client.MatchingLabels
	port    int
	series  string
}

// awaitAbove waits until every pod answers and the sum is above floor, and returns the sum.
func (m metric) awaitAbove(t *testing.T, floor float64) (sum float64) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := m.cluster.Client.List(ctx, &pods, client.InNamespace("karmada-system"), m.pods); err != nil {
			return err
		}
		sum = 0
		for _, pod := range pods.Items {
			value, err := m.scrape(&pod)
			if err != nil {
				return err
			}
			sum += value
		}
		if sum <= floor {
			return fmt.Errorf("%s is %v in the %d pods with %v in %s", m.series, sum, len(pods.Items), m.pods, m.cluster.Name)
		}
		return nil
	})
	return sum
}

func (m metric) read(t *testing.T) float64 { return m.awaitAbove(t, -1) }

// scrape returns zero for a counter that has not counted yet.
func (m metric) scrape(pod *corev1.Pod) (float64, error) {
	if pod.Status.PodIP == "" {
		return 0, fmt.Errorf("%s has no address yet", pod.Name)
	}
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	response, err := direct.Get(fmt.Sprintf("http://%s:%d/metrics", pod.Status.PodIP, m.port))
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	for line := range strings.Lines(string(text)) {
		if value, found := strings.CutPrefix(line, m.series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, err
}
