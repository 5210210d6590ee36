package system

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/admission"
)

const (
	kubeProxyName   = "kube-proxy"
	kubeProxyFolder = "/var/lib/kube-proxy"
)

// kubeProxySettings are those that tutorials read or change.
const kubeProxySettings = `apiVersion: kubeproxy.config.k8s.io/v1alpha1
bindAddress: 0.0.0.0
clusterCIDR: 10.244.0.0/16
ipvs:
  scheduler: ""
  strictARP: false
kind: KubeProxyConfiguration
metricsBindAddress: ""
mode: iptables
nodePortAddresses: null
`

func kubeProxyMeta(labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:   metav1.NamespaceSystem,
		Name:        kubeProxyName,
		Labels:      labels,
		Annotations: map[string]string{admission.NoEffect: "kube-proxy is not simulated, so Services work as before"},
	}
}

func kubeProxyConfig() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: kubeProxyMeta(map[string]string{"app": kubeProxyName}),
		Data:       map[string]string{"config.conf": kubeProxySettings},
	}
}

// kubeProxy is there to be seen: the simulated network does its work. In starkube's own cluster it keeps to the control
// plane, as CoreDNS does, so that a worker holds only the user's pods and drains without --ignore-daemonsets.
func kubeProxy(environment Preset, version string) *appsv1.DaemonSet {
	nodeSelector := map[string]string{corev1.LabelOSStable: "linux"}
	if environment == "" {
		nodeSelector[ControlPlaneRole] = ""
	}
	labels := func() map[string]string { return map[string]string{"k8s-app": kubeProxyName} }
	nodeName := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}
	return &appsv1.DaemonSet{
		ObjectMeta: kubeProxyMeta(labels()),
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels()},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels()}, Spec: corev1.PodSpec{
				HostNetwork:                  true,
				PriorityClassName:            "system-node-critical",
				NodeSelector:                 nodeSelector,
				Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
				AutomountServiceAccountToken: new(false),
				Volumes:                      []corev1.Volume{configMapVolume(kubeProxyName, kubeProxyName)},
				Containers: []corev1.Container{{
					Name:  kubeProxyName,
					Image: "registry.k8s.io/kube-proxy:" + version,
					Command: []string{
						"/usr/local/bin/kube-proxy", "--config=" + kubeProxyFolder + "/config.conf", "--hostname-override=$(NODE_NAME)",
					},
					Env:             []corev1.EnvVar{{Name: "NODE_NAME", ValueFrom: nodeName}},
					SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
					VolumeMounts:    []corev1.VolumeMount{{Name: kubeProxyName, MountPath: kubeProxyFolder}},
				}},
			}},
		},
	}
}

func configMapVolume(name, configMap string) corev1.Volume {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
}
