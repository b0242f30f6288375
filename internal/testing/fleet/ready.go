package fleet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// check returns nil once something is ready, and until then says what is missing.
type check func(context.Context) error

const checkTimeout = 10 * time.Second

func listens(address string) check {
	return func(ctx context.Context) error {
		conn, err := (&net.Dialer{Timeout: checkTimeout}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func answers(url string) check {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := (&http.Client{Timeout: checkTimeout}).Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, response.Status)
		}
		return nil
	}
}

// serves checks that the cluster's API server answers on every path.
func (c *ControlPlane) serves(paths ...string) check {
	return func(ctx context.Context) error {
		for _, path := range paths {
			request := c.Clientset.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).Timeout(checkTimeout)
			if err := request.Do(ctx).Error(); err != nil {
				return fmt.Errorf("GET %s: %w", path, err)
			}
		}
		return nil
	}
}
