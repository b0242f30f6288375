# For `promtool test rules`. Each alert has a case in which it fires, and one in which it must not.
rule_files: [../../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy day is silent
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_leader{instance="a",version="v1"}', values: 1x60}
      - {series: 'quorum_scheduler_leader{instance="b",version="v1"}', values: 0x60}
      # One member is away for a minute, as in a restart.
      - {series: 'quorum_scheduler_ensemble_tolerance{namespace="n",kind="StatefulSet",name="zk"}', values: 1x20 0 -1 1x38}
      # One replica in one region: never a member to spare, and never safe.
      - {series: 'quorum_scheduler_ensemble_tolerance{namespace="n",kind="StatefulSet",name="single"}', values: 0x60}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="single",phase="Stable",reason=""}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_survives{namespace="n",kind="StatefulSet",name="single",level="region"}', values: 0x60}
      # Someone chose these waits.
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="new",phase="Starting",reason="AwaitingApproval"}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="frozen",phase="Held",reason="DispatchSuspended"}', values: 1x60}
      - {series: 'quorum_scheduler_workloads{mode="Stateless",phase="Held",reason="DispatchSuspended"}', values: 1x60}
      - {series: 'quorum_scheduler_workloads{mode="Stateless",phase="Stable",reason=""}', values: 9x60}
      # One error of ours, and another program's many.
      - {series: 'controller_runtime_reconcile_errors_total{instance="a",controller="binding"}', values: 0x20 1x39}
      - {series: 'controller_runtime_reconcile_errors_total{instance="other",controller="binding"}', values: 0+5x60}
      - {series: 'quorum_scheduler_estimators_down{instance="a"}', values: 0x20 1x4 0x34}
      - {series: 'quorum_estimator_ready{instance="e"}', values: 1x20 0x4 1x34}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: an ensemble loses one member and then another, while the leader changes
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_ensemble_tolerance{instance="a",namespace="n",kind="StatefulSet",name="zk"}', values: 0x9 stale}
      - {series: 'quorum_scheduler_ensemble_tolerance{instance="b",namespace="n",kind="StatefulSet",name="zk"}', values: _x10 0x24 -1x10}
      - {series: 'quorum_scheduler_ensemble_phase{instance="a",namespace="n",kind="StatefulSet",name="zk",phase="Degraded",reason="ClusterNotReady"}', values: 1x9 stale}
      - {series: 'quorum_scheduler_ensemble_phase{instance="b",namespace="n",kind="StatefulSet",name="zk",phase="Degraded",reason="ReplicaNotReady"}', values: _x10 1x24}
    promql_expr_test:
      - expr: &firing sum by (alertname, name) (ALERTS{alertstate="firing",alertname!="QuorumSchedulerDown"})
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="QuorumEnsembleAtRisk",name="zk"}', value: 1}]
      - expr: *firing
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="QuorumEnsembleAtRisk",name="zk"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleDegraded",name="zk"}', value: 1}
    alert_rule_test:
      - alertname: QuorumEnsembleUnavailable
        eval_time: 38m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", kind: StatefulSet, name: zk}
            exp_annotations:
              summary: StatefulSet n/zk has too few ready members.
              description: Bring back its clusters or pods; kubectl quorum status shows which. A lost majority is never repaired automatically.

  - name: workloads that need a person
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="split",phase="Held",reason="SplitEnsemble"}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="slow",phase="Changing",reason="StepStalled"}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="forgotten",phase="Changing",reason="StepsPaused"}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="frozen",phase="Stable",reason="StepsPaused"}', values: 1x60}
      - {series: 'quorum_scheduler_ensemble_survives{namespace="n",kind="StatefulSet",name="moved",level="region"}', values: 1x5 0x55}
      - {series: 'quorum_scheduler_workloads{mode="Quorum",phase="Held",reason="SplitEnsemble"}', values: 1x60}
      - {series: 'quorum_scheduler_workloads{mode="Stateless",phase="Held",reason="NoClusterFits"}', values: 3x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: [{labels: '{alertname="QuorumEnsembleSplit",name="split"}', value: 1}]
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="QuorumEnsembleSplit",name="split"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleHeld",name="split"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleStalled",name="slow"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleStepsPaused",name="forgotten"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleExposed",name="moved"}', value: 1}
          - {labels: '{alertname="QuorumWorkloadsHeld"}', value: 1}

  - name: a certificate nears its end
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_ensemble_certificate_expiry_timestamp_seconds{namespace="n",kind="StatefulSet",name="soon"}', values: 2500000x20}
      - {series: 'quorum_scheduler_ensemble_certificate_expiry_timestamp_seconds{namespace="n",kind="StatefulSet",name="later"}', values: 2700000x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="QuorumEnsembleCertificateExpiring",name="soon"}', value: 1}

  - name: an application raises an alarm
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="damaged",phase="Held",reason="CorruptData"}', values: 1x5}
      - {series: 'quorum_scheduler_ensemble_phase{namespace="n",kind="StatefulSet",name="full",phase="Degraded",reason="OutOfSpace"}', values: 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="QuorumEnsembleAlarm",name="damaged"}', value: 1}
          - {labels: '{alertname="QuorumEnsembleAlarm",name="full"}', value: 1}

  - name: the programs fail, and then only a standby is left
    interval: 1m
    input_series:
      - {series: 'quorum_scheduler_leader{instance="a",version="v1"}', values: 1x29 stale}
      - {series: 'quorum_scheduler_leader{instance="b",version="v1"}', values: 0x60}
      - {series: 'controller_runtime_reconcile_errors_total{instance="a",controller="binding"}', values: 0+1x29 stale}
      - {series: 'quorum_scheduler_estimators_down{instance="a"}', values: 2x29 stale}
      - {series: 'quorum_estimator_ready{instance="e"}', values: 0x29 1x30}
    promql_expr_test:
      - expr: &names sum by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="QuorumSchedulerErrors"}', value: 1}
          - {labels: '{alertname="QuorumEstimatorsUnreachable"}', value: 1}
          - {labels: '{alertname="QuorumEstimatorStale"}', value: 1}
      - expr: *names
        eval_time: 40m
        exp_samples: [{labels: '{alertname="QuorumSchedulerDown"}', value: 1}]
