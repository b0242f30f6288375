package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ca"
)

// KubeconfigForUser writes a kubeconfig for a user with only the rights that RBAC gives it, and returns its path.
func (c *ControlPlane) KubeconfigForUser(user string, groups ...string) (string, error) {
	path := c.newKubeconfigPath()
	return path, c.writeUserKubeconfig(path, user, groups...)
}

// KubeconfigForServiceAccount writes a kubeconfig with a token of an existing ServiceAccount, and returns its path.
func (c *ControlPlane) KubeconfigForServiceAccount(ctx context.Context, namespace, name string) (string, error) {
	seconds := int64((30 * 24 * time.Hour).Seconds())
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &seconds}}
	granted, err := c.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token for ServiceAccount %s/%s in %s: %w", namespace, name, c.Name, err)
	}
	path := c.newKubeconfigPath()
	return path, c.writeKubeconfig(path, namespace, &clientcmdapi.AuthInfo{Token: granted.Status.Token})
}

func (c *ControlPlane) newKubeconfigPath() string {
	return filepath.Join(c.Dir, "users", rand.Text()+".kubeconfig")
}

func (c *ControlPlane) writeUserKubeconfig(path, user string, groups ...string) error {
	cert, err := c.fleet.CA.Issue(ca.Request{Name: user, Groups: groups})
	if err != nil {
		return err
	}
	return c.writeKubeconfig(path, "", &clientcmdapi.AuthInfo{ClientCertificateData: cert.CertPEM, ClientKeyData: cert.KeyPEM})
}

func (c *ControlPlane) writeKubeconfig(path, namespace string, user *clientcmdapi.AuthInfo) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			c.Name: {Server: "https://" + c.host.address(c.port), CertificateAuthorityData: c.fleet.CA.PEM},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.Name: user},
		Contexts:       map[string]*clientcmdapi.Context{c.Name: {Cluster: c.Name, AuthInfo: c.Name, Namespace: namespace}},
		CurrentContext: c.Name,
	}, path)
}
