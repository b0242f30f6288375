package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlannedPodsTakeExactlyTheirRoom(t *testing.T) {
	sized := func(name string, replicas int, cpu, more string) string {
		return workloadWith("Deployment", name, replicas, "containers: [{name: c, image: i, resources: {requests: {cpu: "+cpu+"}}}], "+more)
	}
	stored := func(name string, replicas int) string {
		return sized(name, replicas, "10m", "volumes: [{name: d, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: disk}}}}]")
	}
	const (
		amd   = "nodeSelector: {kubernetes.io/arch: amd64}"
		arm   = "nodeSelector: {kubernetes.io/arch: arm64}"
		apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: x}}}]}}"
		quota  = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '5'}}}\n"
		volume = "---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: disk}}\n"
	)
	for _, c := range []struct {
		name, first, inside string
		later               func(replicas int) string
		fits                int
	}{
		{"large after tiny", sized("x", 4, "10m", ""), "", func(n int) string { return sized("z", n, "1500m", "") }, 2},
		{"small after large", sized("x", 2, "1500m", ""), "", func(n int) string { return sized("z", n, "300m", "") }, 2},
		{"another architecture", sized("x", 2, "1", amd), "", func(n int) string { return sized("z", n, "1", arm) }, 2},
		{"anti-affinity", sized("x", 1, "10m", apart), "", func(n int) string { return sized("z", n, "1", apart) }, 2},
		{"a quota", sized("x", 3, "10m", ""), quota, func(n int) string { return sized("z", n, "10m", "") }, 2},
		{"volumes", stored("x", 1), fmt.Sprintf(volume+volume+volume, "u", "v", "w"), func(n int) string { return stored("z", n) }, 2},
		{"a shared selector", sized("x", 3, "1", ""), "", func(n int) string {
			return strings.ReplaceAll(sized("z", n, "1", ""), "app: z", "app: x")
		}, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags := memberFlags(t, map[string]string{"a": nodes("n1") + strings.Replace(nodes("n2"), "amd64", "arm64", 1) + c.inside})
			for _, n := range []int{c.fits, c.fits + 1} {
				reports := plan(t, clusters("a")+c.first+c.later(n)+policy(""), flags...).reports(t)
				if reports[0].Phase == held || (reports[1].Phase == held) != (n > c.fits) {
					t.Errorf("%d replicas where %d fit: %s, then %s (%s)",
						n, c.fits, reports[0].Phase, reports[1].Phase, reports[1].Message)
				}
			}
		})
	}
}

func TestBindingFieldsAndMessages(t *testing.T) {
	bound := func(field string) string {
		return strings.Replace(running("Deployment", "a2 b2"), "clusters:", field+", clusters:", 1)
	}
	three, suspended := clusters("a", "b", "c"), bound("suspension: {scheduling: true}")
	job := "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 4, template: {}}}\n"
	whole := []string{"a Job goes whole to one cluster", "Divided"}
	for _, c := range []placementCase{
		{
			name: "suspended scheduling moves nothing", input: three + deployment(4) + suspended + policy(only("b, c")),
			target: "a2 b2", steps: noSteps, says: []string{"scheduling is suspended"},
		},
		{
			name: "nor does it scale", input: three + deployment(6) + suspended + policy(""),
			phase: held, now: "a2 b2", steps: noSteps, says: []string{"suspension.scheduling"},
		},
		{
			name: "components", input: three + deployment(4) + bound("components: [{name: x, replicas: 1}]") + policy(""),
			phase: held, says: []string{"UnsupportedField", "components"},
		},
		{name: "a Job that must survive", input: three + job + policy("", "survive: region"), phase: held, says: whole},
		{
			name: "a Job that must spread", input: three + job + policy("spreadConstraints: [{minGroups: 2, maxGroups: 3}]"),
			phase: held, says: whole,
		},
		{name: "a Job too large for one cluster", input: roomFor("a", 3) + roomFor("b", 3) + job + policy(""), phase: held, says: whole},
		{
			name:  "the user's own limit of one",
			input: roomFor("a", 3) + roomFor("b", 3) + deployment(4) + policy("spreadConstraints: [{maxGroups: 1}]"),
			phase: held, says: []string{"raise maxGroups"},
		},
	} {
		t.Run(c.name, c.check)
	}
	for _, value := range []string{"true", "on", "yes"} {
		message := plan(t, three+deployment(4)+policy("", "approval: "+value)).reports(t)[0].Message
		if !strings.HasSuffix(message, "use one of None, Target, Step") {
			t.Errorf("approval: %s gives %q, and want the valid values alone", value, message)
		}
	}
}
