package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const interval = time.Second

type operator struct{ client.Client }

// Reconcile comes back at a fixed pace, even after a failure: a back-off would stop the report's heartbeat.
func (o *operator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	etcd := &EtcdCluster{}
	if err := o.Get(ctx, request.NamespacedName, etcd); err != nil || !etcd.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := o.round(ctx, etcd); err != nil {
		log.FromContext(ctx).Error(err, "Trying again")
	}
	return reconcile.Result{RequeueAfter: interval}, nil
}

func (o *operator) round(ctx context.Context, etcd *EtcdCluster) error {
	// 1. Read the placement. It comes before the question to etcd, so that the report may claim its epoch.
	key := client.ObjectKey{Namespace: etcd.Namespace, Name: v1alpha1.ObjectName(etcd.Name)}
	var delivered corev1.ConfigMap
	if err := o.Get(ctx, key, &delivered); err != nil {
		return fmt.Errorf("no placement; check that the policy names %s: %w", v1alpha1.SchedulerName, err)
	}
	placement, err := v1alpha1.ParsePlacement([]byte(delivered.Data[v1alpha1.KeyPlacement]))
	if err != nil {
		return fmt.Errorf("ConfigMap %s: %w", key, err)
	}
	here := delivered.Data[v1alpha1.KeyCluster]

	// 2. Ask etcd who its members are.
	live := observe(ctx, placement)
	defer live.close()
	status := live.report(placement)

	// 3. The operator beside the leader makes the changes that the placement asks for.
	if live.hasQuorum() && live.leader.Cluster == here {
		if err := live.change(ctx, placement); err != nil {
			status.LastRefusal = err.Error()
		}
	}

	// 4. Run this cluster's members, and report. Any report says that a member has run, so there is none before that.
	err = o.runMembers(ctx, etcd, placement, here, live)
	if placement.Gate == v1alpha1.GateReported && (placement.Bootstrapped || len(live.answers) > 0) {
		err = errors.Join(err, o.report(ctx, key, status))
	}
	return err
}

// report writes what has changed, and otherwise only a heartbeat now and then.
func (o *operator) report(ctx context.Context, key client.ObjectKey, status v1alpha1.MembershipStatus) error {
	var report v1alpha1.MembershipReport
	if err := o.Get(ctx, key, &report); err != nil {
		return err
	}
	old := report.Status
	age := status.HeartbeatTime.Sub(old.HeartbeatTime.Time)
	if old.HeartbeatTime = status.HeartbeatTime; age < v1alpha1.ReportInterval/2 && reflect.DeepEqual(old, status) {
		return nil
	}
	report.Status = status
	return o.Status().Update(ctx, &report)
}

func ownedBy(etcd *EtcdCluster) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(etcd, groupVersion.WithKind("EtcdCluster"))}
}
