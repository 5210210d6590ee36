package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/starkube/starkube/cluster"
)

// This package's tests do not import httpapi.
func TestContainerReachesTheAPIWithoutHTTPAPI(t *testing.T) {
	c := newCluster(t)
	create(t, c, deployment("box", 1, "image: curlimages/curl, command: [sleep, 1h]"))
	advance(t, c, time.Minute)
	var out strings.Builder
	curl := cluster.Exec{Pod: pods(t, c)[0].Name, Command: []string{"curl", "-sk", "https://kubernetes/version"}, Stdout: &out}
	if _, err := c.Exec(t.Context(), curl); err != nil || !strings.Contains(out.String(), `"gitVersion"`) {
		t.Errorf("got %q and the error %v, want the server's version", out.String(), err)
	}
}
