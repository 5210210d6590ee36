package minikube

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (m *minikube) ipCommand() *cobra.Command {
	return &cobra.Command{Use: "ip", Short: "Print the control plane's address", RunE: m.whenRunning(func(address string, _ []string) error {
		m.say("%s", address)
		return nil
	})}
}

func (m *minikube) services(namespace string) (services []*corev1.Service, _ error) {
	found, err := m.cluster.List(m.ctx, corev1.SchemeGroupVersion.WithKind("Service"), namespace, metav1.ListOptions{})
	for _, service := range found {
		services = append(services, service.(*corev1.Service))
	}
	return services, err
}

func (m *minikube) serviceCommand() *cobra.Command {
	command := &cobra.Command{Use: "service [SERVICE... | list]", Short: "Print the URLs of Services' node ports"}
	namespace := command.Flags().StringP("namespace", "n", "", "the Services' namespace")
	onlyURL := command.Flags().Bool("url", false, "print only the URLs")
	all := command.Flags().Bool("all", false, "take every Service of the namespace")
	https := command.Flags().Bool("https", false, "print https URLs")
	command.RunE = m.whenRunning(func(address string, names []string) error {
		origin := "http://" + address
		if *https {
			origin = "https://" + address
		}
		if len(names) == 1 && names[0] == "list" {
			services, err := m.services(*namespace)
			m.printServices(origin, services)
			return err
		}
		services, err := m.chooseServices(cmp.Or(*namespace, metav1.NamespaceDefault), names, *all)
		if err != nil {
			return err
		}
		if !*onlyURL {
			m.printServices(origin, services)
			m.say("* No browser can reach the simulated network. Use curl with a URL above.")
			return nil
		}
		for _, service := range services {
			urls := urlsOf(origin, service)
			if len(urls) == 0 {
				return fmt.Errorf("service %s/%s has no node port; kubectl port-forward reaches it", service.Namespace, service.Name)
			}
			m.say("%s", strings.Join(urls, "\n"))
		}
		return nil
	})
	return command
}

func (m *minikube) chooseServices(namespace string, names []string, all bool) (chosen []*corev1.Service, _ error) {
	services, err := m.services(namespace)
	switch {
	case err != nil || all:
		return services, err
	case len(names) == 0:
		return nil, errors.New("Exiting due to MK_USAGE: You must specify service name(s) or --all")
	}
	for _, name := range names {
		i := slices.IndexFunc(services, func(service *corev1.Service) bool { return service.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("Exiting due to SVC_NOT_FOUND: Service '%s' was not found in '%s' namespace", name, namespace)
		}
		chosen = append(chosen, services[i])
	}
	return chosen, nil
}

func urlsOf(origin string, service *corev1.Service) (urls []string) {
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			urls = append(urls, fmt.Sprintf("%s:%d", origin, port.NodePort))
		}
	}
	return urls
}

func (m *minikube) printServices(origin string, services []*corev1.Service) {
	table := m.table("NAMESPACE", "NAME", "TARGET PORT", "URL")
	for _, service := range services {
		if len(urlsOf(origin, service)) == 0 {
			table.row(service.Namespace, service.Name, "No node port", "")
			continue
		}
		for _, port := range service.Spec.Ports {
			target := strings.TrimPrefix(port.Name+"/"+strconv.Itoa(int(port.Port)), "/")
			table.row(service.Namespace, service.Name, target, fmt.Sprintf("%s:%d", origin, port.NodePort))
		}
	}
	_ = table.Flush()
}

func (m *minikube) tunnelCommand() *cobra.Command {
	command := &cobra.Command{Use: "tunnel", Short: "Print the addresses of LoadBalancer Services, which need no tunnel here"}
	command.Flags().BoolP("cleanup", "c", true, "no effect")
	command.RunE = m.whenRunning(func(string, []string) error {
		services, err := m.services("")
		m.say("* No tunnel is needed: in starkube a LoadBalancer Service gets an external IP at once, and curl reaches it.")
		for _, service := range services {
			for _, ingress := range service.Status.LoadBalancer.Ingress {
				m.say("  %s/%s is at %s", service.Namespace, service.Name, ingress.IP)
			}
		}
		return err
	})
	return command
}

type table struct{ *tabwriter.Writer }

func (m *minikube) table(headings ...string) table {
	t := table{tabwriter.NewWriter(m.Stdout, 0, 0, 0, ' ', 0)}
	t.row(headings...)
	return t
}

func (t table) row(cells ...string) { fmt.Fprintf(t, "| %s \t|\n", strings.Join(cells, " \t| ")) }
