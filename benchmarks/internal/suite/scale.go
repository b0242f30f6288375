package suite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

const (
	// chartMemoryLimit is the chart's default limit, in MB, and chartGoLimit is the GOMEMLIMIT that goes with it.
	chartMemoryLimit = 1 << 30 / 1e6
	chartGoLimit     = "GOMEMLIMIT=1024000000"
	// statusInterval is how often Karmada updates each Cluster by default.
	statusInterval = 10 * time.Second
)

// upkeep is what one scheduler's program takes to keep an estate.
type upkeep struct {
	// start is the processor time until it has looked at every binding, and resting the share of a core after that.
	start   time.Duration
	resting float64
	// peak is its resident memory at the highest.
	peak int64
}

func scale(ctx context.Context, o Options) ([]report.Row, error) {
	var rows []report.Row
	var ours, karmada [2]upkeep
	for i, bindings := range o.Estates {
		var err error
		if ours[i], karmada[i], err = compareUpkeep(ctx, o, bindings); err != nil {
			return nil, err
		}
		size := thousands(bindings) + " bindings, "
		rows = append(rows, memoryRow(size+"peak resident memory", ours[i].peak, karmada[i].peak).Under(chartMemoryLimit),
			report.Row{Case: size + "processor at rest", Unit: report.Cores, Ours: ours[i].resting, Karmada: karmada[i].resting}.Under(0.1),
			timeRow(size+"processor time to start", ours[i].start, karmada[i].start))
	}
	growth := func(what string, cost func(upkeep) float64) report.Row {
		return report.Row{
			Case: fmt.Sprintf("%s, %s over %s", what, thousands(o.Estates[1]), thousands(o.Estates[0])), Unit: report.Times,
			Ours: cost(ours[1]) / cost(ours[0]), Karmada: cost(karmada[1]) / cost(karmada[0]),
		}.AtMost(12)
	}
	return append(rows, growth("memory", func(u upkeep) float64 { return float64(u.peak) }),
		growth("time to start", func(u upkeep) float64 { return u.start.Seconds() })), nil
}

func compareUpkeep(ctx context.Context, o Options, bindings int) (ours, karmada upkeep, err error) {
	pinned, pinnedErr := program.Pinned(ctx, o.Progress, "karmada-scheduler")
	path, buildErr := program.Current.Command(ctx, "./cmd/quorum-scheduler")
	metrics, metricsErr := fleet.FreePort()
	if err := errors.Join(pinnedErr, buildErr, metricsErr); err != nil {
		return ours, karmada, err
	}
	o.say("placing %s workloads", thousands(bindings))
	hub := memoryhub.New(hubKinds)
	defer hub.Close()
	e, err := newEstate(ctx, rand.New(rand.NewPCG(o.Seed, 1)), o.EstateClusters, bindings, hub)
	if err != nil {
		return ours, karmada, err
	}
	address := fmt.Sprint("127.0.0.1:", metrics)
	args := []string{
		"--master=" + hub.Config().Host, "--leader-elect=false", "--kube-api-qps=100000", "--kube-api-burst=100000",
		"--metrics-bind-address=" + address, "--health-probe-bind-address=" + address,
	}
	spec := process.Spec{Name: karmadaScheduler, Path: pinned["karmada-scheduler"], Args: args}
	karmada, err = e.keep(ctx, o, hub, karmadaController{}, spec, func(ctx context.Context) error {
		return karmadaController{}.awaitStart(ctx, hub, e)
	})
	if err != nil {
		return ours, karmada, err
	}
	spec = process.Spec{Name: ourScheduler, Path: path, Args: append(args, "--health-probe-bind-address=0"), Env: []string{chartGoLimit}}
	ours, err = e.keep(ctx, o, hub, ourController{}, spec, func(ctx context.Context) error {
		metrics := scraped("http://" + address + "/metrics")
		if err := awaitStable(ctx, metrics, bindings); err != nil {
			return err
		}
		return awaitEmptyQueue(ctx, metrics)
	})
	return ours, karmada, err
}

// keep runs a scheduler's program on the estate, until it has started and then rested under the Clusters' heartbeats.
func (e *estate) keep(
	ctx context.Context, o Options, hub *memoryhub.Hub, c contender, spec process.Spec, awaitStart func(context.Context) error,
) (u upkeep, err error) {
	o.say("starting %s", spec.Name)
	folder, err := os.MkdirTemp("", "quorum-scale")
	if err != nil {
		return u, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := e.offerTo(c, hub); err != nil {
		return u, err
	}
	spec.LogPath = filepath.Join(folder, "log")
	running, err := process.Start(spec)
	if err != nil {
		return u, err
	}
	defer running.Kill()
	ctx, stop := context.WithTimeout(ctx, 2*patience)
	defer stop()
	go func() {
		<-running.Exited()
		stop()
	}()
	if err := awaitStart(ctx); err != nil {
		return u, running.Explain(err)
	}
	proc, err := procfs.NewProc(running.PID())
	if err != nil {
		return u, err
	}
	time.Sleep(o.Rest)
	started, startedErr := proc.Stat()
	began, random := time.Now(), rand.New(rand.NewPCG(o.Seed, 2))
	for i := 0; time.Since(began) < o.LongRest && err == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * statusInterval / time.Duration(len(e.clusters)))))
		err = hub.Put(seeded.Heartbeat(random, e.clusters[i%len(e.clusters)]))
	}
	rested, restedErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return upkeep{
		start:   time.Duration(started.CPUTime() * float64(time.Second)),
		resting: (rested.CPUTime() - started.CPUTime()) / time.Since(began).Seconds(), peak: int64(status.VmHWM),
	}, errors.Join(err, startedErr, restedErr, statusErr)
}

// awaitEmptyQueue waits for the writes that the first looks have put off, and for the looks that those cause.
func awaitEmptyQueue(ctx context.Context, metrics scraped) error {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Second) {
		families, err := metrics.Gather()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(families, func(family *dto.MetricFamily) bool { return family.GetName() == "workqueue_depth" })
		if i < 0 {
			return errors.New("the scheduler has no metric workqueue_depth")
		}
		// A few looks at rest may be waiting.
		if !slices.ContainsFunc(families[i].GetMetric(), func(depth *dto.Metric) bool { return depth.GetGauge().GetValue() > ourWorkers }) {
			return nil
		}
	}
	return ctx.Err()
}

// scraped is the metrics at a URL.
type scraped string

func (url scraped) Gather() ([]*dto.MetricFamily, error) {
	response, err := http.Get(string(url))
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	return slices.Collect(maps.Values(families)), err
}
