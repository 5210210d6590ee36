package httpapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi/internal/streams"
	"github.com/starkube/starkube/cluster/internal/core"
)

func (r *request) public() *cluster.Cluster { return r.cluster.Public.(*cluster.Cluster) }

func (r *request) isSet(parameter string) bool {
	value := r.query.Get(parameter)
	return r.query.Has(parameter) && value != "0" && !strings.EqualFold(value, "false")
}

func (r *request) log() (*http.Response, error) {
	options, err := r.logOptions()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	first := options
	if first.Follow = false; options.Follow {
		first.TailLines = new(int64(0)) // only to fail before the stream starts
	}
	if err := r.public().Logs(r.Context(), r.key.Namespace, r.key.Name, first, &text); err != nil {
		return nil, err
	}
	if !options.Follow {
		return r.replyBytes(http.StatusOK, "text/plain", text.Bytes()), nil
	}
	ctx, stop := context.WithCancel(r.Context())
	body, writer := io.Pipe()
	go func() {
		_ = writer.CloseWithError(r.public().Logs(cluster.Live(ctx), r.key.Namespace, r.key.Name, options, writer))
	}()
	return r.replyStream("text/plain", followedLog{body, stop}), nil
}

type followedLog struct {
	*io.PipeReader
	stop func()
}

func (l followedLog) Close() error {
	l.stop()
	return l.PipeReader.Close()
}

func (r *request) logOptions() (corev1.PodLogOptions, error) {
	options := corev1.PodLogOptions{Container: r.query.Get("container"), Follow: r.isSet("follow"), Previous: r.isSet("previous"), Timestamps: r.isSet("timestamps")}
	var errs field.ErrorList
	number := func(name string, least int64, rule string) *int64 {
		if !r.query.Has(name) {
			return nil
		}
		value, err := strconv.ParseInt(r.query.Get(name), 10, 64)
		if err != nil || value < least {
			errs = append(errs, field.Invalid(field.NewPath(name), value, rule))
		}
		return &value
	}
	options.TailLines = number("tailLines", 0, "must be greater than or equal to 0")
	options.LimitBytes = number("limitBytes", 1, "must be greater than 0")
	options.SinceSeconds = number("sinceSeconds", 1, "must be greater than 0")
	if since := r.query.Get("sinceTime"); since != "" {
		options.SinceTime = &metav1.Time{}
		if err := options.SinceTime.UnmarshalQueryParameter(since); err != nil {
			return options, apierrors.NewBadRequest(err.Error())
		}
	}
	if len(errs) > 0 {
		return options, apierrors.NewInvalid(schema.GroupKind{Kind: "PodLogOptions"}, r.key.Name, errs)
	}
	return options, nil
}

// exec serves attach too, which is exec without a command.
func (r *request) exec() (*http.Response, error) {
	command := cluster.Exec{Namespace: r.key.Namespace, Pod: r.key.Name, Container: r.query.Get("container"), TTY: r.isSet("tty")}
	if r.subresource == "exec" {
		if command.Command = r.query["command"]; len(command.Command) == 0 {
			return nil, apierrors.NewBadRequest("you must specify a command")
		}
	}
	options := streams.Options{Stdin: r.isSet("stdin"), Stdout: r.isSet("stdout"), Stderr: r.isSet("stderr"), TTY: command.TTY}
	if !options.Stdin && !options.Stdout && !options.Stderr {
		return nil, apierrors.NewBadRequest("you must specify at least 1 of stdin, stdout, stderr")
	}
	err := r.cluster.Do(func(p *core.Parts) error {
		_, err := p.Kubelets.Running(r.key, command.Container)
		return err
	})
	if err != nil && !apierrors.IsInternalError(err) { // the kubelet's own failures come after the upgrade
		return nil, err
	}
	return r.upgrade(func(w http.ResponseWriter) {
		streams.Serve(w, r.Request, options, func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
			command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
			status, err := r.public().Exec(cluster.Live(ctx), command)
			if command.Command == nil {
				return 0, err
			}
			return status, err
		})
	})
}

func (r *request) portForward() (*http.Response, error) {
	if _, err := r.current(); err != nil {
		return nil, err
	}
	return r.upgrade(func(w http.ResponseWriter) { streams.Forward(w, r.Request, r.askPod) })
}

// askPod sends a request from within the pod to its own loopback address, as a container runtime does.
func (r *request) askPod(ctx context.Context, port int32, request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, maxBody))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Host", request.Host)
	answer, err := r.public().Fetch(cluster.Live(ctx), cluster.Request{
		Method: request.Method, URL: fmt.Sprintf("http://127.0.0.1:%d%s", port, request.URL.RequestURI()), Header: request.Header, Body: body,
		From: cluster.Ref{Namespace: r.key.Namespace, Name: r.key.Name},
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: answer.Status, ProtoMajor: 1, ProtoMinor: 1, Header: answer.Header, Request: request,
		Body: io.NopCloser(bytes.NewReader(answer.Body)), ContentLength: int64(len(answer.Body)),
	}, nil
}

// upgrade hands the connection to serve, and returns no response.
func (r *request) upgrade(serve func(http.ResponseWriter)) (*http.Response, error) {
	if r.connection == nil || !httpstream.IsUpgradeRequest(r.Request) {
		return nil, apierrors.NewBadRequest("Upgrade request required")
	}
	serve(r.connection)
	return nil, nil
}
