// Package kubelet runs the pods that are bound to simulated nodes, and reports their status.
//
// A kubelet first admits a pod, or fails it if the node cannot run it. From then on, each sync of the pod (pod.go)
// takes it as far as it can go:
//
//  1. Mount its volumes (volumes.go), and create its sandbox, which gives it an IP (sandbox.go).
//  2. Run the init containers in turn, and then the others. Starting one means pulling its image (image.go), resolving
//     its environment, user and mounts (config.go), and running its postStart hook (container.go).
//  3. Probe the running containers (probe.go). Restart those that end, as the restart policy says, with the growing
//     delay that shows as CrashLoopBackOff.
//  4. When the pod is deleted or has nothing left to run, stop its containers: preStop hook, SIGTERM, and SIGKILL at
//     the end of the grace period, with the sidecars last (stop.go).
//  5. Write the pod's status (status.go, conditions.go), and remove a deleted pod once it has stopped.
//
// A real kubelet has a goroutine for each pod that blocks on the container runtime, and it polls for changes. Here a
// sync never blocks. Where it has to wait, it notes how far it got in the pod's state (state.go), asks to be called
// again at the right time, and returns. That lets virtual time skip ahead, and lets a running pod be saved. For the
// same reason, a probe that passes is paused until something happens that could change its result.
//
// The containers are simulated processes, from the packages under guest. There are no cgroups, no eviction under node
// pressure and no garbage collection of images.
package kubelet
