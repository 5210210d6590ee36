package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Message words an error as kubectl does.
func Message(err error) string { return MessageAbout("", err) }

// MessageAbout is Message with what was being done, such as `error when creating "web.yaml": `.
func MessageAbout(action string, err error) string {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err.Error()
	}
	status := refusal.Status()
	switch {
	case status.Reason == metav1.StatusReasonUnknown:
		return "Error from server: " + action + status.Message
	case status.Reason != metav1.StatusReasonInvalid:
		return fmt.Sprintf("Error from server (%s): %s%s", status.Reason, action, status.Message)
	case status.Details == nil || len(status.Details.Causes) == 0:
		return "The request is invalid: " + status.Message
	}
	subject := "The request"
	if status.Details.Kind != "" || status.Details.Name != "" {
		subject = fmt.Sprintf("The %s %q", status.Details.Kind, status.Details.Name)
	}
	var causes []string
	for _, cause := range status.Details.Causes {
		if text := cause.Field + ": " + cause.Message; !slices.Contains(causes, text) {
			causes = append(causes, text)
		}
	}
	if len(causes) == 1 {
		return subject + " is invalid: " + causes[0]
	}
	return subject + " is invalid:\n* " + strings.Join(causes, "\n* ")
}
