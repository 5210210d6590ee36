package system

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// component is a part of the control plane, with the flags and volumes that kubeadm 1.34 gives it.
type component struct {
	name string
	// tag is that of its image. Without one it has the node's version.
	tag string
	cpu string
	// flags may have NODE and ADDRESS in them, for the node's own, and PKI for the folder of certificates.
	flags   string
	volumes []hostVolume
}

// hostVolume is a path of the node that a container mounts in the same place.
type hostVolume struct {
	name, path string
	writable   bool
}

const pkiFolder = "/etc/kubernetes/pki"

var (
	caCertificates      = hostVolume{name: "ca-certs", path: "/etc/ssl/certs"}
	clusterCertificates = hostVolume{name: "k8s-certs", path: pkiFolder}
)

var components = []component{
	{
		name: "etcd", tag: "3.6.4-0", cpu: "100m",
		flags: `--advertise-client-urls=https://ADDRESS:2379 --cert-file=PKI/etcd/server.crt --client-cert-auth=true
			--data-dir=/var/lib/etcd --feature-gates=InitialCorruptCheck=true --initial-advertise-peer-urls=https://ADDRESS:2380
			--initial-cluster=NODE=https://ADDRESS:2380 --key-file=PKI/etcd/server.key
			--listen-client-urls=https://127.0.0.1:2379,https://ADDRESS:2379 --listen-metrics-urls=http://127.0.0.1:2381
			--listen-peer-urls=https://ADDRESS:2380 --name=NODE --peer-cert-file=PKI/etcd/peer.crt --peer-client-cert-auth=true
			--peer-key-file=PKI/etcd/peer.key --peer-trusted-ca-file=PKI/etcd/ca.crt --snapshot-count=10000
			--trusted-ca-file=PKI/etcd/ca.crt --watch-progress-notify-interval=5s`,
		volumes: []hostVolume{
			{name: "etcd-certs", path: pkiFolder + "/etcd", writable: true},
			{name: "etcd-data", path: "/var/lib/etcd", writable: true},
		},
	},
	{
		name: "kube-apiserver", cpu: "250m",
		flags: `--advertise-address=ADDRESS --allow-privileged=true --authorization-mode=Node,RBAC --client-ca-file=PKI/ca.crt
			--enable-admission-plugins=NodeRestriction --enable-bootstrap-token-auth=true --etcd-cafile=PKI/etcd/ca.crt
			--etcd-certfile=PKI/apiserver-etcd-client.crt --etcd-keyfile=PKI/apiserver-etcd-client.key
			--etcd-servers=https://127.0.0.1:2379 --kubelet-client-certificate=PKI/apiserver-kubelet-client.crt
			--kubelet-client-key=PKI/apiserver-kubelet-client.key --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
			--proxy-client-cert-file=PKI/front-proxy-client.crt --proxy-client-key-file=PKI/front-proxy-client.key
			--requestheader-allowed-names=front-proxy-client --requestheader-client-ca-file=PKI/front-proxy-ca.crt
			--requestheader-extra-headers-prefix=X-Remote-Extra- --requestheader-group-headers=X-Remote-Group
			--requestheader-username-headers=X-Remote-User --secure-port=6443
			--service-account-issuer=https://kubernetes.default.svc.cluster.local --service-account-key-file=PKI/sa.pub
			--service-account-signing-key-file=PKI/sa.key --service-cluster-ip-range=10.96.0.0/16
			--tls-cert-file=PKI/apiserver.crt --tls-private-key-file=PKI/apiserver.key`,
		volumes: []hostVolume{caCertificates, clusterCertificates},
	},
	{
		name: "kube-controller-manager", cpu: "200m",
		flags: `--allocate-node-cidrs=true --authentication-kubeconfig=/etc/kubernetes/controller-manager.conf
			--authorization-kubeconfig=/etc/kubernetes/controller-manager.conf --bind-address=127.0.0.1
			--client-ca-file=PKI/ca.crt --cluster-cidr=10.244.0.0/16 --cluster-signing-cert-file=PKI/ca.crt
			--cluster-signing-key-file=PKI/ca.key --controllers=*,bootstrapsigner,tokencleaner
			--kubeconfig=/etc/kubernetes/controller-manager.conf --leader-elect=true
			--requestheader-client-ca-file=PKI/front-proxy-ca.crt --root-ca-file=PKI/ca.crt
			--service-account-private-key-file=PKI/sa.key --service-cluster-ip-range=10.96.0.0/16
			--use-service-account-credentials=true`,
		volumes: []hostVolume{caCertificates, clusterCertificates, {name: "kubeconfig", path: "/etc/kubernetes/controller-manager.conf"}},
	},
	{
		name: "kube-scheduler", cpu: "100m",
		flags: `--authentication-kubeconfig=/etc/kubernetes/scheduler.conf --authorization-kubeconfig=/etc/kubernetes/scheduler.conf
			--bind-address=127.0.0.1 --kubeconfig=/etc/kubernetes/scheduler.conf --leader-elect=true`,
		volumes: []hostVolume{{name: "kubeconfig", path: "/etc/kubernetes/scheduler.conf"}},
	},
}

// staticPod is what the component's file in a node's folder of static pods holds.
func (c component) staticPod(node *corev1.Node) *corev1.Pod {
	command := strings.Fields(c.name + " " + c.flags)
	fill := strings.NewReplacer("NODE", node.Name, "ADDRESS", internalAddress(node), "PKI", pkiFolder)
	for i, word := range command {
		command[i] = fill.Replace(word)
	}
	container := corev1.Container{
		Name:      c.name,
		Image:     "registry.k8s.io/" + c.name + ":" + cmp.Or(c.tag, node.Status.NodeInfo.KubeletVersion),
		Command:   command,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(c.cpu)}},
	}
	spec := corev1.PodSpec{HostNetwork: true, PriorityClassName: "system-node-critical"}
	for _, volume := range c.volumes {
		source := &corev1.HostPathVolumeSource{Path: volume.path, Type: new(corev1.HostPathDirectoryOrCreate)}
		if strings.HasSuffix(volume.path, ".conf") {
			source.Type = new(corev1.HostPathFileOrCreate)
		}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume.name, VolumeSource: corev1.VolumeSource{HostPath: source}})
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: volume.name, MountPath: volume.path, ReadOnly: !volume.writable})
	}
	spec.Containers = []corev1.Container{container}
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem,
			Name:      c.name,
			Labels:    map[string]string{"component": c.name, "tier": "control-plane"},
		},
		Spec: spec,
	}
}

func internalAddress(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}
