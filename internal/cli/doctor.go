package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/lookup"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/doctor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// silenceTimeout keeps a pod or a host cluster that has fallen silent from holding up the other checks.
const silenceTimeout = 30 * time.Second

func (s *session) doctorCommand() *cobra.Command {
	var d doctor.Doctor
	var hostContext string
	var strict bool
	command := &cobra.Command{
		Use:   "doctor [[KIND/]NAME]",
		Short: "Check the installation, and a workload's names and certificate",
		Long: "Check Karmada's version and flags, the scheduler, the CRD, rights, clusters, regions and estimators. For a workload, check\n" +
			"too that its pods resolve its names, and that its certificate covers every spare cluster. It changes nothing.",
		Example: "  kubectl quorum doctor --host-context karmada-host\n" +
			"  kubectl quorum doctor sts/etcd",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return oneWorkload(command, args)
		},
		ValidArgsFunction: s.completeOneWorkload,
	}
	contexts := s.addMemberContexts(command)
	command.RunE = func(command *cobra.Command, workloads []string) error {
		ctx := command.Context()
		if err := s.equip(&d, contexts, hostContext); err != nil {
			return err
		}
		// This also tells a hub that is down, or is not Karmada's, from a fault of the installation.
		bindings, err := d.Hub.Workloads(ctx, workloads...)
		if err != nil {
			return err
		}
		var binding *workv1alpha2.ResourceBinding
		if len(workloads) > 0 {
			binding = bindings[0]
		}
		d.Now = time.Now()
		return s.report(d.Examine(ctx, binding), strict)
	}
	flags := command.Flags()
	flags.StringVar(&hostContext, "host-context", "", "The context of the cluster that runs Karmada's pods, which shows its version and flags")
	flags.StringVar(&d.HostNamespace, "host-namespace", names.NamespaceKarmadaSystem, "The namespace of those pods")
	flags.StringVar(&d.HubNamespace, "leader-elect-resource-namespace", names.NamespaceKarmadaSystem,
		"Where the scheduler's lease and ServiceAccount are on the hub")
	flags.BoolVar(&strict, "strict", false, "Exit 1 for a warning, or for something that could not be checked, too")
	utilruntime.Must(command.RegisterFlagCompletionFunc("host-context", s.completeContexts))
	return command
}

// equip gives the doctor its ways to the hub, the pods and the host cluster.
func (s *session) equip(d *doctor.Doctor, contexts *memberContexts, hostContext string) (err error) {
	if d.Hub, err = s.connect(false, false); err != nil {
		return err
	}
	utilruntime.Must(doctor.AddToScheme(d.Hub.Client.Scheme()))
	clusters, err := s.reachClusters(contexts)
	if err != nil {
		return err
	}
	d.Resolve = func(ctx context.Context, pod inpod.Pod, hosts []string) ([]lookup.Result, error) {
		ctx, cancel := context.WithTimeout(ctx, silenceTimeout)
		defer cancel()
		return inpod.Ask[[]lookup.Result](ctx, clusters, pod, nil, append([]string{"resolve", "--"}, hosts...)...)
	}
	d.MayExec = func(ctx context.Context, cluster, namespace string) (bool, error) {
		api, err := authorizationclient.NewForConfig(clusters.Config(cluster))
		if err != nil {
			return false, err
		}
		exec := &authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "exec", Namespace: namespace}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: exec}}
		review, err = api.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, clusters.Explain(cluster, "create selfsubjectaccessreviews", err)
	}
	if hostContext == "" {
		return nil
	}
	loader := s.config.ToRawKubeConfigLoader()
	kubeconfig, err := loader.RawConfig()
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if kubeconfig.Contexts[hostContext] == nil {
		return fmt.Errorf("--host-context: the kubeconfig has no context %q; `kubectl config get-contexts` lists them", hostContext)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(kubeconfig, hostContext, &clientcmd.ConfigOverrides{}, loader.ConfigAccess()).
		ClientConfig()
	if err != nil {
		return fmt.Errorf("--host-context %s: %w", hostContext, err)
	}
	if *s.config.Impersonate != "" {
		config.Impersonate = clusters.Hub.Impersonate
	}
	config.Timeout = silenceTimeout
	d.Host, err = client.New(asOurClient(config), client.Options{Scheme: d.Hub.Client.Scheme()})
	return err
}

func (s *session) report(findings []doctor.Finding, strict bool) (err error) {
	counts := map[doctor.Result]int{}
	for _, finding := range findings {
		counts[finding.Result]++
	}
	summary := fmt.Sprintf("%d passed, %d failed, %d with a warning, %d could not be checked",
		counts[doctor.Passed], counts[doctor.Failed], counts[doctor.Warning], counts[doctor.Unchecked])
	if s.format == formatDrawing {
		printFindings(s.Out, findings)
	} else {
		err = encode(s.Out, s.format, findings)
	}
	if counts[doctor.Failed] > 0 || strict && counts[doctor.Passed] < len(findings) {
		return errors.Join(err, live.Refusal(summary))
	}
	if s.format == formatDrawing {
		say(s.Out, "%s.", summary)
	}
	return err
}

func printFindings(out io.Writer, findings []doctor.Finding) {
	const row = "%-9s  %-15s  %s: %s"
	for _, finding := range findings {
		say(out, row, finding.Result, finding.Check, finding.Object, finding.Message)
		if finding.Fix != "" {
			say(out, row, "", "", "fix", finding.Fix)
		}
	}
}
