// Package podrunner plays the kubelet for chosen pods of the local fleet, and runs their containers as real processes.
//
//	subnet, err := podrunner.NewSubnet() // give subnet.AddressSetting() to the scheduler as `address`
//	runner, err := podrunner.Start(ctx, f, podrunner.Options{
//		Address: subnet.Address,
//		Images: map[string]podrunner.Image{
//			"registry.k8s.io/etcd": {Files: map[string]string{"/usr/local/bin/etcd": etcdPath}},
//			"example.com/agent":    {Files: map[string]string{"/agent": agentPath}, Entrypoint: []string{"/agent"}},
//		},
//	})
//	east := runner.Machines("east")
//	east.PowerOff() // with f.Cluster("east").Stop(), the region is gone
//
// As on a real node, init containers run in order, sidecars among them, and then the containers. Each has its command,
// arguments, environment, mounts, probes and preStop hook, and is restarted as its pod's policy says, after a short
// back-off. Volumes may be emptyDir, claims, ConfigMaps, Secrets, downwardAPI or projected; the last four are kept up
// to date atomically. Once a pod has started it needs no API server, even to restart. `kubectl exec` works, without a terminal.
//
// There is no isolation, which a manifest has to allow for:
//
//   - A mount is a folder. Its path is rewritten wherever it appears in a command, an argument, the working directory
//     or a variable that is not from a Secret, but not inside files or programs: pass every path in.
//   - A pod's address is on loopback. Listen on status.podIP, never on 0.0.0.0 or 127.0.0.1, and connect to it too.
//   - The service account arrives as $KUBECONFIG, which clientcmd's default rules read and rest.InClusterConfig does not.
//   - $HOSTNAME is the pod's name, but the system call answers with the machine's.
//
// A container's output, with the runner's own notes on why it waits, ended or failed a probe,
// is in the fleet's logs/<cluster>-<namespace>-<pod>-<container>.log.
package podrunner
