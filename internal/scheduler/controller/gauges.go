package controller

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

var (
	workloadsDesc = prometheus.NewDesc("quorum_scheduler_workloads",
		"Workloads by mode, phase and reason.", []string{"mode", "phase", "reason"}, nil)
	phaseDesc = prometheus.NewDesc("quorum_scheduler_ensemble_phase",
		"1 for the phase and reason that an ensemble has now.", []string{"namespace", "kind", "name", "phase", "reason"}, nil)
	toleranceDesc = prometheus.NewDesc("quorum_scheduler_ensemble_tolerance",
		"How many more members of an ensemble can fail; negative once too few are ready.", []string{"namespace", "kind", "name"}, nil)
	survivesDesc = prometheus.NewDesc("quorum_scheduler_ensemble_survives",
		"1 if an ensemble's placement survives the loss of any one domain of the level.", []string{"namespace", "kind", "name", "level"}, nil)
	expiryDesc = prometheus.NewDesc("quorum_scheduler_ensemble_certificate_expiry_timestamp_seconds",
		"When the first certificate of an ensemble's members expires.", []string{"namespace", "kind", "name"}, nil)
)

// gauges are derived at each scrape, so that a deleted workload leaves no series behind.
type gauges struct{ reconciler *reconciler.Reconciler }

func (gauges) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- workloadsDesc
	descriptions <- phaseDesc
	descriptions <- toleranceDesc
	descriptions <- survivesDesc
	descriptions <- expiryDesc
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	// The series are gathered first, so that a slow scrape does not block the reconciler.
	var series []prometheus.Metric
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		series = append(series, prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...))
	}
	workloads := map[[3]string]float64{}
	for _, s := range g.reconciler.Summaries {
		if s.Phase != "" {
			workloads[[3]string{string(s.Mode), string(s.Phase), string(s.Reason)}]++
		}
		// Only ensembles get series of their own: a hub may have tens of thousands of other workloads.
		if s.Mode != v1alpha1.ModeQuorum {
			continue
		}
		namespace, kind, name := s.Workload.Namespace, s.Workload.Kind, s.Workload.Name
		gauge(phaseDesc, 1, namespace, kind, name, string(s.Phase), string(s.Reason))
		if s.CertificateExpires != nil {
			gauge(expiryDesc, float64(s.CertificateExpires.Unix()), namespace, kind, name)
		}
		if !s.Serving {
			continue
		}
		gauge(toleranceDesc, float64(s.Tolerance), namespace, kind, name)
		for _, level := range []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster} {
			var survives float64
			if slices.Contains(s.Survives, level) {
				survives = 1
			}
			gauge(survivesDesc, survives, namespace, kind, name, string(level))
		}
	}
	for labels, count := range workloads {
		gauge(workloadsDesc, count, labels[:]...)
	}
	for _, metric := range series {
		out <- metric
	}
}
