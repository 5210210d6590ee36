package kubectl

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/kubectl/pkg/cmd/create"
)

// createDeployment is the library's, except that the names of its containers are the same on every run.
func createDeployment(r *run) action {
	return func(cmd *cobra.Command, args []string) error {
		o := create.NewCreateDeploymentOptions(r.streams)
		copyFlags(cmd, o.PrintFlags.AddFlags)
		o.Images, o.FieldManager = listFlag(cmd, "image"), textFlag(cmd, "field-manager")
		o.Port, _ = cmd.Flags().GetInt32("port")
		o.Replicas, _ = cmd.Flags().GetInt32("replicas")
		r.client.intercept = chain(r.client.intercept, amend(http.MethodPost, settleContainerNames))
		if err := o.Complete(r.factory, cmd, args); err != nil {
			return err
		}
		printObject := o.PrintObj
		o.PrintObj = func(obj runtime.Object) error {
			if deployment, ok := obj.(*appsv1.Deployment); ok && textFlag(cmd, "dry-run") == "client" {
				settleContainerNames(deployment)
			}
			return printObject(obj)
		}
		if err := o.Validate(); err != nil {
			return err
		}
		return o.Run()
	}
}

// settleContainerNames replaces the random suffix that a container gets if its image's name has a dot or an underscore.
func settleContainerNames(deployment *appsv1.Deployment) {
	const suffixLength = 5
	for i, container := range deployment.Spec.Template.Spec.Containers {
		if strings.HasPrefix(path.Base(container.Image), container.Name) {
			continue
		}
		sum := crc32.ChecksumIEEE(fmt.Append(nil, deployment.Name, i))
		name := container.Name[:max(len(container.Name)-suffixLength, 0)] + suffixOf(sum)
		deployment.Spec.Template.Spec.Containers[i].Name = name
		if saved, exists := deployment.Annotations[corev1.LastAppliedConfigAnnotation]; exists {
			deployment.Annotations[corev1.LastAppliedConfigAnnotation] = strings.ReplaceAll(saved, container.Name, name)
		}
	}
}

// suffixOf spells a number as the five characters that end a generated name.
func suffixOf(sum uint32) string {
	return rand.SafeEncodeString(fmt.Sprintf("%05s", strconv.FormatUint(uint64(sum), 36))[:5])
}
