package service

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
)

const sliceSize = 100

// part is the endpoints for one slice, which is nil if it has to be made.
type part struct {
	slice     *discoveryv1.EndpointSlice
	endpoints []discoveryv1.Endpoint
}

// distribute returns one part at least. Endpoints keep their order within each.
func distribute(endpoints []discoveryv1.Endpoint, existing []*discoveryv1.EndpointSlice) []part {
	homes, sizes := findHomes(endpoints, existing)
	parts := make([]part, len(sizes))
	for i, slice := range existing {
		parts[i].slice = slice
	}
	if len(endpoints) == 0 {
		return parts[:1]
	}
	for i, home := range homes {
		parts[home].endpoints = append(slices.Grow(parts[home].endpoints, sizes[home]-len(parts[home].endpoints)), endpoints[i])
	}
	return slices.DeleteFunc(parts, func(p part) bool { return len(p.endpoints) == 0 })
}

// findHomes leaves each endpoint in the slice that has it, so that a change to one pod rewrites one slice, and puts new
// ones in the first that has room. It returns the number of each endpoint's slice, and the size of each slice.
func findHomes(endpoints []discoveryv1.Endpoint, existing []*discoveryv1.EndpointSlice) (homes, sizes []int) {
	before := make(map[string]int, len(endpoints))
	for i, slice := range existing {
		for _, endpoint := range slice.Endpoints {
			before[endpoint.Addresses[0]] = i
		}
	}
	homes, sizes = make([]int, len(endpoints)), make([]int, max(len(existing), 1))
	var homeless []int
	for i, endpoint := range endpoints {
		if home, ok := before[endpoint.Addresses[0]]; ok && sizes[home] < sliceSize {
			homes[i] = home
			sizes[home]++
		} else {
			homeless = append(homeless, i)
		}
	}
	home := 0
	for _, i := range homeless {
		for sizes[home] == sliceSize {
			if home++; home == len(sizes) {
				sizes = append(sizes, 0)
			}
		}
		homes[i] = home
		sizes[home]++
	}
	return homes, sizes
}
