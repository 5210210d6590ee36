package core

import (
	"github.com/starkube/starkube/cluster/internal/addons"
	"github.com/starkube/starkube/cluster/internal/addons/system"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/cluster/internal/controllers/apiservice"
	"github.com/starkube/starkube/cluster/internal/controllers/attachdetach"
	"github.com/starkube/starkube/cluster/internal/controllers/clusterroleaggregation"
	"github.com/starkube/starkube/cluster/internal/controllers/crd"
	"github.com/starkube/starkube/cluster/internal/controllers/cronjob"
	"github.com/starkube/starkube/cluster/internal/controllers/daemonset"
	"github.com/starkube/starkube/cluster/internal/controllers/deployment"
	"github.com/starkube/starkube/cluster/internal/controllers/disruption"
	"github.com/starkube/starkube/cluster/internal/controllers/garbagecollector"
	"github.com/starkube/starkube/cluster/internal/controllers/job"
	"github.com/starkube/starkube/cluster/internal/controllers/namespace"
	"github.com/starkube/starkube/cluster/internal/controllers/nodelifecycle"
	"github.com/starkube/starkube/cluster/internal/controllers/persistentvolume"
	"github.com/starkube/starkube/cluster/internal/controllers/podautoscaler"
	"github.com/starkube/starkube/cluster/internal/controllers/replicaset"
	"github.com/starkube/starkube/cluster/internal/controllers/resourceclaim"
	"github.com/starkube/starkube/cluster/internal/controllers/resourcequota"
	"github.com/starkube/starkube/cluster/internal/controllers/scheduler"
	"github.com/starkube/starkube/cluster/internal/controllers/service"
	"github.com/starkube/starkube/cluster/internal/controllers/signer"
	"github.com/starkube/starkube/cluster/internal/controllers/statefulset"
	"github.com/starkube/starkube/cluster/internal/controllers/token"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/cluster/internal/node/metrics"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

func (p *Parts) startControllers() {
	crd.Start(p.Env)
	apiservice.Start(p.Env)
	namespace.Start(p.Env)
	garbagecollector.Start(p.Env)
	deployment.Start(p.Env)
	replicaset.Start(p.Env)
	statefulset.Start(p.Env)
	daemonset.Start(p.Env)
	job.Start(p.Env)
	cronjob.Start(p.Env)
	disruption.Start(p.Env)
	resourceclaim.Start(p.Env)
	resourcequota.Start(p.Env)
	clusterroleaggregation.Start(p.Env)
	token.Start(p.Env)
	signer.Start(p.Env)
	service.Start(p.Env)

	volumes := storage.New(p.Env)
	persistentvolume.Start(p.Env, volumes)
	attachdetach.Start(p.Env, volumes, func(node string) (up, exists bool) { return p.Kubelets.IsUp(node) })
	fabric := network.New(p.Env)
	placer := scheduler.Start(p.Env, volumes)
	p.Kubelets = kubelet.Start(p.Env, volumes, fabric, placer.Admit)
	placer.Assume = p.Kubelets.AssumeOf
	addons.Start(p.Env, p.Kubelets)
	p.Meter = metrics.Meter{Env: p.Env, Kubelets: p.Kubelets}
	podautoscaler.Start(p.Env, p.Meter)
	p.Nodes = nodelifecycle.Start(p.Env, p.Kubelets)
	system.KeepEssentials(p.Env)
	system.StartStaticPods(p.Env, p.Kubelets)
}
