package service

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
)

const maxEndpointsPerSlice = 100

// sliceContent is the endpoints for one slice, which is nil if it has to be made.
type sliceContent struct {
	slice     *discoveryv1.EndpointSlice
	endpoints []discoveryv1.Endpoint
}

// distribute shares endpoints among the existing slices and as many new ones as they need. It returns the content of at
// least one slice, and endpoints keep their order within each.
func distribute(endpoints []discoveryv1.Endpoint, existing []*discoveryv1.EndpointSlice) []sliceContent {
	assigned, sizes := assignSlices(endpoints, existing)
	contents := make([]sliceContent, len(sizes))
	for i, slice := range existing {
		contents[i].slice = slice
	}
	if len(endpoints) == 0 {
		return contents[:1]
	}
	for i, index := range assigned {
		content := &contents[index]
		content.endpoints = slices.Grow(content.endpoints, sizes[index]-len(content.endpoints))
		content.endpoints = append(content.endpoints, endpoints[i])
	}
	return slices.DeleteFunc(contents, func(p sliceContent) bool { return len(p.endpoints) == 0 })
}

// assignSlices leaves each endpoint in the slice that has it, so that a change to one pod rewrites one slice, and puts new
// ones in the first that has room. It returns the number of each endpoint's slice, and the size of each slice.
func assignSlices(endpoints []discoveryv1.Endpoint, existing []*discoveryv1.EndpointSlice) (assigned, sizes []int) {
	before := make(map[string]int, len(endpoints))
	for i, slice := range existing {
		for _, endpoint := range slice.Endpoints {
			before[endpoint.Addresses[0]] = i
		}
	}
	assigned = make([]int, len(endpoints))
	sizes = make([]int, max(len(existing), 1))
	var unassigned []int
	for i, endpoint := range endpoints {
		if index, ok := before[endpoint.Addresses[0]]; ok && sizes[index] < maxEndpointsPerSlice {
			assigned[i] = index
			sizes[index]++
		} else {
			unassigned = append(unassigned, i)
		}
	}
	index := 0
	for _, i := range unassigned {
		for sizes[index] == maxEndpointsPerSlice {
			index++
			if index == len(sizes) {
				sizes = append(sizes, 0)
			}
		}
		assigned[i] = index
		sizes[index]++
	}
	return assigned, sizes
}
