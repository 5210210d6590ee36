# What an autoscaler does and says before it has any use for metrics.
$ state() { kubectl get hpa $1 -o jsonpath='{.status.currentReplicas}/{.status.desiredReplicas}{"\n"}{range .status.conditions[*]}{.type} {.status} {.reason} {.message}{"\n"}{end}'; kubectl get events --field-selector involvedObject.kind=HorizontalPodAutoscaler,involvedObject.name=$1 --no-headers -o custom-columns=:.type,:.reason,:.source.component,:.message | sort; }
$ hpa() { echo "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: $1}, spec: {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: $2, kind: $3, name: $1}, $4}}" | kubectl apply -f -; }
$ for d in few:1 many:4 none:0 custom:2 outside:2 object:2; do kubectl create deployment ${d%:*} --image=nginx --replicas=${d#*:}; done
  deployment.apps/few created
  deployment.apps/many created
  deployment.apps/none created
  deployment.apps/custom created
  deployment.apps/outside created
  deployment.apps/object created
$ for d in few many none absent; do hpa $d apps/v1 Deployment; done; hpa odd example.com/v1 Widget; hpa daemon apps/v1 DaemonSet
  horizontalpodautoscaler.autoscaling/few created
  horizontalpodautoscaler.autoscaling/many created
  horizontalpodautoscaler.autoscaling/none created
  horizontalpodautoscaler.autoscaling/absent created
  horizontalpodautoscaler.autoscaling/odd created
  horizontalpodautoscaler.autoscaling/daemon created
$ hpa custom apps/v1 Deployment 'metrics: [{type: Pods, pods: {metric: {name: qps}, target: {type: AverageValue, averageValue: 1}}}]'
  horizontalpodautoscaler.autoscaling/custom created
$ hpa outside apps/v1 Deployment 'metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 1}}}]'
  horizontalpodautoscaler.autoscaling/outside created
$ hpa object apps/v1 Deployment 'metrics: [{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: kubernetes}, metric: {name: hits}, target: {type: Value, value: 1}}}]'
  horizontalpodautoscaler.autoscaling/object created
$ sleep 20
$ state few
  1/2
  AbleToScale True SucceededRescale the HPA controller was able to update the target scale to 2
  Normal SuccessfulRescale horizontal-pod-autoscaler New size: 2; reason: Current number of replicas below Spec.MinReplicas
$ state many
  4/3
  AbleToScale True SucceededRescale the HPA controller was able to update the target scale to 3
  Normal SuccessfulRescale horizontal-pod-autoscaler New size: 3; reason: Current number of replicas above Spec.MaxReplicas
$ state none
  /0
  AbleToScale True SucceededGetScale the HPA controller was able to get the target's current scale
  ScalingActive False ScalingDisabled scaling is disabled since the replica count of the target is zero
$ state absent
  /0
  AbleToScale False FailedGetScale the HPA controller was unable to get the target's current scale: deployments.apps "absent" not found
  Warning FailedGetScale horizontal-pod-autoscaler deployments.apps "absent" not found
$ state odd
  /0
  AbleToScale False FailedGetScale the HPA controller was unable to get the target's current scale: no matches for kind "Widget" in group "example.com"
  Warning FailedGetScale horizontal-pod-autoscaler no matches for kind "Widget" in group "example.com"
$ state daemon
  /0
  AbleToScale False FailedGetScale the HPA controller was unable to get the target's current scale: the server could not find the requested resource
  Warning FailedGetScale horizontal-pod-autoscaler the server could not find the requested resource
$ state custom
  2/0
  AbleToScale True SucceededGetScale the HPA controller was able to get the target's current scale
  ScalingActive False FailedGetPodsMetric the HPA was unable to compute the replica count: unable to get metric qps: unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
  Warning FailedComputeMetricsReplicas horizontal-pod-autoscaler invalid metrics (1 invalid out of 1), first error is: failed to get pods metric value: unable to get metric qps: unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
  Warning FailedGetPodsMetric horizontal-pod-autoscaler unable to get metric qps: unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
$ state outside
  2/0
  AbleToScale True SucceededGetScale the HPA controller was able to get the target's current scale
  ScalingActive False FailedGetExternalMetric the HPA was unable to compute the replica count: unable to get external metric default/queue/nil: unable to fetch metrics from external metrics API: the server could not find the requested resource (get queue.external.metrics.k8s.io)
  Warning FailedComputeMetricsReplicas horizontal-pod-autoscaler invalid metrics (1 invalid out of 1), first error is: failed to get queue external metric value: failed to get external metric queue: unable to get external metric default/queue/nil: unable to fetch metrics from external metrics API: the server could not find the requested resource (get queue.external.metrics.k8s.io)
  Warning FailedGetExternalMetric horizontal-pod-autoscaler unable to get external metric default/queue/nil: unable to fetch metrics from external metrics API: the server could not find the requested resource (get queue.external.metrics.k8s.io)
$ state object
  2/0
  AbleToScale True SucceededGetScale the HPA controller was able to get the target's current scale
  ScalingActive False FailedGetObjectMetric the HPA was unable to compute the replica count: unable to get metric hits: Service on default kubernetes/unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
  Warning FailedComputeMetricsReplicas horizontal-pod-autoscaler invalid metrics (1 invalid out of 1), first error is: failed to get object metric value: unable to get metric hits: Service on default kubernetes/unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
  Warning FailedGetObjectMetric horizontal-pod-autoscaler unable to get metric hits: Service on default kubernetes/unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered
$ kubectl get hpa
  NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE
  absent Deployment/absent cpu: <unknown>/80% 2 3 0 <age>
  custom Deployment/custom <unknown>/1 2 3 2 <age>
  daemon DaemonSet/daemon cpu: <unknown>/80% 2 3 0 <age>
  few Deployment/few cpu: <unknown>/80% 2 3 1 <age>
  many Deployment/many cpu: <unknown>/80% 2 3 4 <age>
  none Deployment/none cpu: <unknown>/80% 2 3 0 <age>
  object Deployment/object <unknown>/1 2 3 2 <age>
  odd Widget/odd cpu: <unknown>/80% 2 3 0 <age>
  outside Deployment/outside <unknown>/1 2 3 2 <age>
$ echo '{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: twin}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: few}}}' | kubectl apply -f -
  horizontalpodautoscaler.autoscaling/twin created
$ sleep 18; state twin
  2/0
  AbleToScale True SucceededGetScale the HPA controller was able to get the target's current scale
  ScalingActive False AmbiguousSelector pods by selector app=few are controlled by multiple HPAs: [default/few default/twin]
  Warning AmbiguousSelector horizontal-pod-autoscaler pods by selector app=few are controlled by multiple HPAs: [default/few default/twin]
  Warning FailedComputeMetricsReplicas horizontal-pod-autoscaler pods by selector app=few are controlled by multiple HPAs: [default/few default/twin]
