package cli_test

import (
	"strings"
	"testing"
)

// Each case has a twin that differs in the one thing that the warning is about, and must draw none.
func TestWarningsBeforeItHappens(t *testing.T) {
	three := clusters("a", "b", "c")
	set := func(container string) string {
		return three + workloadWith("StatefulSet", "zk", 3, "containers: [{name: c, image: i, "+container+"}]")
	}
	web := func(pod string) string { return three + workloadWith("Deployment", "zk", 3, pod) }
	mounting := func(source string) string { return web(plainPod + ", volumes: [{name: v, " + source + "}]") }
	withDependencies := strings.Replace(policy(""), "placement:", "propagateDeps: true, placement:", 1)
	withService := strings.Replace(set(""), "replicas:", "serviceName: zk, replicas:", 1) + object("v1 Service", "")
	ownPolicy := func(placement string) string {
		return "---\n{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: secrets}, spec: {" +
			"schedulerName: quorum-scheduler, resourceSelectors: [{apiVersion: v1, kind: Secret}], placement: {" + placement + "}}}\n"
	}
	override := func(kind, path string) string {
		return object("policy.karmada.io/v1alpha1 "+kind,
			"overrideRules: [{targetCluster: {clusterNames: [b]}, overriders: {plaintext: [{path: "+path+", operator: add, value: 5}]}}]")
	}
	secret := object("v1 Secret", "")
	for name, c := range map[string]struct{ warned, quiet, says string }{
		"peers in arguments": {
			set("args: ['--join=zk-0.zk,zk-1.zk']") + policy(""), set("args: ['--join=zk-0.zk,zk-10.zk,my-zk-1,zk-1x']") + policy(""),
			"zk-1 will not exist, but the pods expect them, in the command of the container c",
		},
		"peers in a variable": {
			set("env: [{name: ALL, value: 'zk-1:1;zk-2:1'}]") + policy(""), set("env: [{name: ALL, value: 'zk-20:1'}]") + policy(""),
			"zk-1 and zk-2 will not exist, but the pods expect them, in the variable ALL",
		},
		"a Secret": {
			mounting("secret: {secretName: zk}") + secret + policy(""), mounting("secret: {secretName: zk}") + secret + withDependencies,
			"the Secret zk, which nothing sends",
		},
		"one that is not optional": {
			mounting("projected: {sources: [{secret: {name: zk}}]}") + secret + policy(""),
			mounting("projected: {sources: [{secret: {name: zk, optional: true}}]}") + secret + policy(""), "the Secret zk",
		},
		"a variable's source": {
			web("containers: [{name: c, envFrom: [{secretRef: {name: zk}}]}]") + secret + policy(""),
			web("containers: [{name: c, envFrom: [{secretRef: {name: zk}}]}]") + secret + selecting(policy(""), "v1 Secret"), "the Secret zk",
		},
		"sent to too few": {
			mounting("secret: {secretName: zk}") + secret + policy("") + ownPolicy(only("a")),
			mounting("secret: {secretName: zk}") + secret + policy("") + ownPolicy(""), "does not send it to b or c",
		},
		"a Service is no dependency": {withService + withDependencies, withService + selecting(policy(""), "v1 Service"), "the Service zk"},
		"an override": {
			web(plainPod) + policy("") + override("OverridePolicy", "/spec/replicas"),
			web(plainPod) + policy("") + override("OverridePolicy", "/spec/minReadySeconds"), "the OverridePolicy zk sets the count in b",
		},
		"a cluster-wide override": {
			set("") + policy("") + override("ClusterOverridePolicy", "/spec/replicas"),
			set("") + clusters("d") + policy(only("a, c, d")) + override("ClusterOverridePolicy", "/spec/replicas"),
			"the ClusterOverridePolicy zk sets the count in b",
		},
		"an override that holds": {
			set("") + policy("") + override("OverridePolicy", "/spec/replicas"),
			set("") + policy("") + override("OverridePolicy", "/spec/minReadySeconds"), "holds the StatefulSet as OverrideConflict",
		},
		"nobody reports": {
			set("") + policy("", "gate: Reported"), set("command: [/bin/quorum-agent]") + policy("", "gate: Reported"),
			"no container runs quorum-agent",
		},
		"nothing to report on": {
			web(plainPod) + policy("", "gate: Reported"),
			web(plainPod) + set("command: [quorum-agent]") + policy("", "gate: Reported"), "the Deployment has no members",
		},
		"a switch": {
			web(plainPod) + running("Deployment", "a3 b3 c3") + policy(""), web(plainPod) + running("Deployment", "a3 b3 c3") + policy(copying),
			"9 pods become 3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if warnings := plan(t, c.warned).reports(t)[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], c.says) {
				t.Errorf("the warnings are %q, want one that says %q", warnings, c.says)
			}
			if warnings := plan(t, c.quiet).reports(t)[0].Warnings; len(warnings) > 0 {
				t.Errorf("its twin warns: %q", warnings)
			}
		})
	}
}

func TestAPlanWarnsOfCopiesThatCannotBeAdopted(t *testing.T) {
	for _, c := range []struct {
		running, placement string
		warned             bool
	}{
		{"a3 b3 c3", "", true}, {"a3 b3 c3", dividing, true}, {"a3 b3 c3", copying, false}, {"a3", "", false}, {"a3 b2", "", false},
	} {
		input := clusters("a", "b", "c") + statefulSet(3) + running("StatefulSet", c.running) + policy(c.placement)
		warnings := strings.Join(plan(t, input).reports(t)[0].Warnings, "\n")
		if strings.Contains(warnings, "holds as CannotAdopt") != c.warned {
			t.Errorf("%+v: the warnings are %q", c, warnings)
		}
	}
}

func TestASuspensionIsBlamedOnlyIfLiftingItIsEnough(t *testing.T) {
	suspended := func(settings ...string) string {
		const suspension = "suspension: {dispatchingOnClusters: {clusterNames: [b, c]}}, "
		return strings.Replace(policy("", settings...), "placement:", suspension+"placement:", 1)
	}
	for fleet, advisesLifting := range map[string]bool{clusters("a", "b", "c"): true, clusters("a", "b"): false} {
		message := plan(t, fleet+statefulSet(3)+suspended("survive: region")).reports(t)[0].Message
		if strings.HasSuffix(message, "lift the policy's suspension") != advisesLifting || message == "" {
			t.Errorf("the message is %q; lifting the suspension is enough: %t", message, advisesLifting)
		}
	}
}
