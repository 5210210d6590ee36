package kubelet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	rootCAName  = "kube-root-ca.crt"
)

// configSource is a ConfigMap or a Secret that a pod reads.
type configSource struct {
	secret   bool
	name     string
	optional *bool
}

// readSource returns the source's data, which is nil if it is optional and missing.
func (s *podSync) readSource(from configSource, keys ...string) (map[string]string, error) {
	data := map[string]string{}
	var binary map[string][]byte
	if from.secret {
		secret, ok := s.secrets.Named(s.pod.Namespace, from.name)
		if !ok && !ptr.Deref(from.optional, false) && s.assumeSecret(from.name) {
			for _, key := range keys {
				data[key] = assumedValue
			}
			return data, nil
		}
		if !ok {
			return nil, from.notFound("secret")
		}
		binary = secret.Data
	} else {
		configMap, ok := s.configMaps.Named(s.pod.Namespace, from.name)
		if !ok {
			return nil, from.notFound("configmap")
		}
		maps.Copy(data, configMap.Data)
		binary = configMap.BinaryData
	}
	for key, value := range binary {
		data[key] = string(value)
	}
	return data, nil
}

// notFound is the error for a source that does not exist, which is nil if it is optional.
func (from configSource) notFound(kind string) error {
	if ptr.Deref(from.optional, false) {
		return nil
	}
	return fmt.Errorf("%s %q not found", kind, from.name)
}

// referencedConfig lists the ConfigMaps and Secrets that a pod reads, apart from the one that every pod does.
func referencedConfig(pod *corev1.Pod) (keys []string) {
	add := func(from configSource) {
		if from.name != "" && from.name != rootCAName {
			keys = append(keys, pod.Namespace+"/"+from.name)
		}
	}
	for i := range pod.Spec.Volumes {
		projections, _ := projectionsOf(&pod.Spec.Volumes[i])
		for _, projection := range projections {
			from, _ := projectedSource(projection)
			add(from)
		}
	}
	for container := range podstate.Containers(&pod.Spec) {
		for _, whole := range container.EnvFrom {
			add(envFromSource(whole))
		}
		for _, variable := range container.Env {
			from, _ := keyRefSource(variable.ValueFrom)
			add(from)
		}
	}
	return keys
}

func envFromSource(from corev1.EnvFromSource) configSource {
	switch {
	case from.SecretRef != nil:
		return configSource{secret: true, name: from.SecretRef.Name, optional: from.SecretRef.Optional}
	case from.ConfigMapRef != nil:
		return configSource{secret: false, name: from.ConfigMapRef.Name, optional: from.ConfigMapRef.Optional}
	}
	return configSource{}
}

func keyRefSource(from *corev1.EnvVarSource) (_ configSource, key string) {
	switch {
	case from == nil:
	case from.SecretKeyRef != nil:
		return configSource{
			secret:   true,
			name:     from.SecretKeyRef.Name,
			optional: from.SecretKeyRef.Optional,
		}, from.SecretKeyRef.Key
	case from.ConfigMapKeyRef != nil:
		return configSource{
			secret:   false,
			name:     from.ConfigMapKeyRef.Name,
			optional: from.ConfigMapKeyRef.Optional,
		}, from.ConfigMapKeyRef.Key
	}
	return configSource{}, ""
}

// environment adds the container's own variables to those that it inherits. Of two with one name, the later counts.
func (s *podSync) environment(c container, scope *proc.Command) error {
	for _, whole := range c.EnvFrom {
		data, err := s.readSource(envFromSource(whole))
		if err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			scope.Env = append(scope.Env, whole.Prefix+key+"="+data[key])
		}
	}
	for _, variable := range c.Env {
		value, set, err := s.valueOf(c, variable, scope)
		if err != nil {
			return err
		}
		if set {
			scope.Env = append(scope.Env, variable.Name+"="+value)
		}
	}
	return nil
}

func (s *podSync) valueOf(c container, variable corev1.EnvVar, scope *proc.Command) (value string, set bool, err error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return expand(variable.Value, scope), true, nil
	case from.FieldRef != nil:
		return s.podField(from.FieldRef.FieldPath), true, nil
	case from.ResourceFieldRef != nil:
		value, err := s.containerResource(from.ResourceFieldRef, c.Container)
		return value, true, err
	case from.FileKeyRef != nil:
		return "", false, fmt.Errorf("variable %s: fileKeyRef is not simulated", variable.Name)
	}
	from, key := keyRefSource(variable.ValueFrom)
	data, err := s.readSource(from, key)
	value, set = data[key]
	if !set && err == nil && !ptr.Deref(from.optional, false) {
		kind := "ConfigMap"
		if from.secret {
			kind = "Secret"
		}
		err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, s.pod.Namespace, from.name)
	}
	return value, set, err
}

// mergeEnvironment joins lists of variables. One that is set twice keeps its first place and its last value.
func mergeEnvironment(lists ...[]string) (merged []string) {
	places := map[string]int{}
	for _, pair := range slices.Concat(lists...) {
		name, _, _ := strings.Cut(pair, "=")
		if place, seen := places[name]; seen {
			merged[place] = pair
		} else {
			places[name] = len(merged)
			merged = append(merged, pair)
		}
	}
	return merged
}

// expand replaces $(NAME) by the variable's value if it has one, and $$ by $.
func expand(text string, scope *proc.Command) string {
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if !found {
			return result.String() + text
		}
		result.WriteString(before)
		name, rest, closed := strings.Cut(strings.TrimPrefix(after, "("), ")")
		if !closed || !strings.HasPrefix(after, "(") {
			result.WriteByte('$')
			text = strings.TrimPrefix(after, "$")
			continue
		}
		value, set := scope.LookupEnv(name)
		if !set {
			value = "$(" + name + ")"
		}
		result.WriteString(value)
		text = rest
	}
}

func expandAll(words []string, scope *proc.Command) []string {
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = expand(word, scope)
	}
	return expanded
}
