# Prometheus rules. Dropping instance and pod keeps an alert's timer running when the leader changes.
groups:
  - name: quorum-scheduler.workloads
    rules:
      - alert: QuorumEnsembleUnavailable
        expr: min without (instance, pod) (quorum_scheduler_ensemble_tolerance) < 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has too few ready members."
          description: Bring back its clusters or pods; kubectl quorum status shows which. A lost majority is never repaired automatically.

      - alert: QuorumEnsembleSplit
        expr: max without (instance, pod, phase, reason) (quorum_scheduler_ensemble_phase{reason="SplitEnsemble"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} runs as two ensembles."
          description: Both may be taking writes. Stop its clients, then see kubectl quorum status.

      - alert: QuorumEnsembleAlarm
        expr: max without (instance, pod, phase) (quorum_scheduler_ensemble_phase{reason=~"CorruptData|OutOfSpace"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has raised an alarm: {{ $labels.reason }}."
          description: Its data are damaged, or it takes no writes. kubectl quorum status says what to do.

      # An ensemble of one or two never has a member to spare, and is Stable all the same.
      - alert: QuorumEnsembleAtRisk
        expr: |
          min without (instance, pod) (quorum_scheduler_ensemble_tolerance) == 0
          unless max without (instance, pod, phase, reason) (quorum_scheduler_ensemble_phase{phase="Stable"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot lose another member."
          description: kubectl quorum status shows which members are not ready, and what a repair waits for.

      - alert: QuorumEnsembleDegraded
        expr: max without (instance, pod, phase, reason) (quorum_scheduler_ensemble_phase{phase=~"Degraded|Starting",reason!="AwaitingApproval",reason!="Paused"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has had a member that is not ready, or refuses its settings, for 30 minutes."
          description: kubectl quorum status shows which, and why it has not been replaced.

      - alert: QuorumEnsembleExposed
        expr: |
          max without (instance, pod) (quorum_scheduler_ensemble_survives) == 0
          and max without (instance, pod) (max_over_time(quorum_scheduler_ensemble_survives[1d])) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} no longer survives the loss of a {{ $labels.level }}."
          description: It did within the last day. kubectl quorum explain says why no safer placement is taken.

      - alert: QuorumEnsembleStalled
        expr: max without (instance, pod, phase, reason) (quorum_scheduler_ensemble_phase{reason="StepStalled"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A change to {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has stopped part-way."
          description: kubectl quorum status says what the step waits for.

      - alert: QuorumEnsembleCertificateExpiring
        expr: min without (instance, pod) (quorum_scheduler_ensemble_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A certificate of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} expires within 30 days."
          description: Its members then stop trusting each other. Renew the Secret on the hub, and the members take it up by themselves.

      - alert: QuorumEnsembleStepsPaused
        expr: max without (instance, pod, phase, reason) (quorum_scheduler_ensemble_phase{phase="Changing",reason="StepsPaused"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A change to {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has waited 30 minutes for a pause to end."
          description: It may be a failover. kubectl quorum status lists the steps, and kubectl quorum resume lets them begin.

      - alert: QuorumEnsembleHeld
        expr: max without (instance, pod, phase) (quorum_scheduler_ensemble_phase{phase="Held",reason!="DispatchSuspended"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is held: {{ $labels.reason }}."
          description: It is neither placed nor repaired until the cause is gone. kubectl quorum explain says what to change.

      - alert: QuorumWorkloadsHeld
        expr: max without (instance, pod, phase) (quorum_scheduler_workloads{mode!="Quorum",phase="Held",reason!="DispatchSuspended"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Workloads held for {{ $labels.reason }}: {{ $value }}."
          description: kubectl quorum status --all-namespaces names them.

  - name: quorum-scheduler.programs
    rules:
      - alert: QuorumSchedulerDown
        expr: absent(quorum_scheduler_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No quorum-scheduler is leading.
          description: Pods keep running, but nothing is placed or repaired, and the alerts on workloads are blind. Check its pods and Karmada's API server.

      # One binding that keeps failing is tried once a minute.
      - alert: QuorumSchedulerErrors
        expr: |
          rate(controller_runtime_reconcile_errors_total{controller="binding"}[5m]) > 0
          and on (job, instance) quorum_scheduler_leader
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: quorum-scheduler keeps failing to read or write Karmada's objects.
          description: "The log of {{ $labels.instance }} names the binding and the cause, such as a right that it lacks."

      - alert: QuorumEstimatorsUnreachable
        expr: max without (instance, pod) (quorum_scheduler_estimators_down) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Clusters whose estimator does not answer: {{ $value }}."
          description: They keep their replicas and are the last choice for more. kubectl quorum explain names them.

      - alert: QuorumEstimatorStale
        expr: quorum_estimator_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The estimator at {{ $labels.instance }} cannot read its cluster."
          description: Its /readyz and its log give the cause. Check the member's API server and the estimator's kubeconfig.
