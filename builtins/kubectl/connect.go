package kubectl

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/cluster"
)

// Connect gives another program the clients that kubectl would use with the given flags, such as "--context=dev".
// They are for one run of the command, and for one goroutine at a time.
func (t *Tool) Connect(ctx context.Context, command *cluster.Command, flags ...string) (_ cmdutil.Factory, err error) {
	defer catchFatal.Hold()()
	defer func() {
		if outcome := recover(); outcome != nil {
			ending, orderly := outcome.(exit)
			if !orderly {
				panic(outcome)
			}
			err = errors.New(ending.message)
		}
	}()
	r := newRun(ctx, t, command)
	set := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	r.client.addFlags(set)
	r.client.wantsManagedFields = true
	if err := set.Parse(flags); err != nil {
		return nil, err
	}
	r.client.ToRawKubeConfigLoader() // it can fail only the first time
	return factory{Factory: cmdutil.NewFactory(freshClient{r.client})}, nil
}

// freshClient sees the kinds that its program has defined since it started.
type freshClient struct{ *client }

func (c freshClient) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	c.catalog = nil
	return c.client.ToDiscoveryClient()
}

func (c freshClient) ToRESTMapper() (meta.RESTMapper, error) {
	c.catalog = nil
	return c.client.ToRESTMapper()
}
