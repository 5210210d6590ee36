// Differ searches for differences between starkube and a real cluster. It is a tool for starkube's developers.
//
// Each seed gives a sequence of kubectl commands on objects that are made from the real cluster's OpenAPI schemas.
// Differ runs it on both, compares the answers, and prints each kind of difference as a transcript, and then the rate
// of agreement. It creates and deletes objects, also outside namespaces, so give it a cluster that you will throw away:
//
//	go run ./cmd/internal/differ --context lab --seed 1 --sequences 50
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

var (
	contextName = flag.String("context", "", "the kubeconfig's `context` of a real cluster that you will throw away")
	apiOnly     = flag.Bool("api-only", false, "the cluster is only an API server, without controllers, scheduler or nodes")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first sequence")
	sequences   = flag.Uint64("sequences", 50, "how many sequences to run")
	parallel    = flag.Int("parallel", 4, "how many sequences run at once")
	shrinkLimit = flag.Int("shrink", 100, "how many trials may go into shrinking each difference; with 0, nothing is shrunk or recorded")
)

type search struct {
	context    string
	config     *rest.Config
	catalog    *catalog
	running    bool
	hasStorage bool
	nodes      []corev1.Node
	alone      sync.RWMutex

	mutex               sync.Mutex
	findings            map[string]*finding
	commands, sequences tally
	byVerb              map[string]*tally
	refused             int
}

type tally struct{ agreed, all int }

func (t *tally) add(agreed bool) {
	t.all++
	if agreed {
		t.agreed++
	}
}

func (t *tally) String() string {
	return fmt.Sprintf("%d of %d (%.2f%%)", t.agreed, t.all, 100*float64(t.agreed)/float64(t.all))
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "differ:", err)
		os.Exit(1)
	}
}

func run() error {
	s, err := newSearch()
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(max(*parallel, 1))
	for i := range *sequences {
		group.Go(func() error { return s.try(*firstSeed + i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.report()
}

func newSearch() (s *search, err error) {
	if *contextName == "" {
		return nil, errors.New("--context must name a cluster that you will throw away")
	}
	s = &search{context: *contextName, running: !*apiOnly, findings: map[string]*finding{}, byVerb: map[string]*tally{}}
	overrides := &clientcmd.ConfigOverrides{CurrentContext: s.context}
	s.config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides).ClientConfig()
	if err != nil {
		return nil, err
	}
	s.config.QPS = -1
	client, err := kubernetes.NewForConfig(s.config)
	if err != nil {
		return nil, err
	}
	nodes, err := client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	if hasNodes := len(nodes.Items) > 0; hasNodes != s.running {
		return nil, errors.New("--api-only is needed for a cluster without nodes, and refused for one with them: its pods are not safe to run")
	}
	s.nodes = nodes.Items
	classes, err := client.StorageV1().StorageClasses().List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	s.hasStorage = len(classes.Items) > 0
	s.catalog, err = loadCatalog(s.config)
	return s, err
}

// try runs a seed's sequence to its end. Every command counts, but only the first difference is kept, since the others
// may follow from it.
func (s *search) try(seed uint64) error {
	t, err := s.newTrial()
	if err != nil {
		return err
	}
	defer t.close()
	var commands []command
	var first *finding
	generate(seed, s.catalog, s.running, func(c command) bool {
		commands = append(commands, c)
		theirs, difference := t.run(c)
		if difference != nil && first == nil {
			first = &finding{seed: seed, commands: slices.Clone(commands), difference: difference}
		}
		s.count(c, theirs, difference == nil)
		return !theirs.refused
	})
	s.keep(first)
	return nil
}

func (s *search) count(c command, theirs answer, agreed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.commands.add(agreed)
	s.byVerb[c.verb] = cmp.Or(s.byVerb[c.verb], &tally{})
	s.byVerb[c.verb].add(agreed)
	if theirs.refused {
		s.refused++
	}
}

func (s *search) keep(f *finding) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sequences.add(f == nil)
	if f != nil {
		key := signature(f.difference)
		s.findings[key] = cmp.Or(s.findings[key], f)
		s.findings[key].count++
	}
}

func (s *search) report() error {
	commonFirst := func(a, b *finding) int { return cmp.Or(b.count-a.count, cmp.Compare(a.seed, b.seed)) }
	for _, f := range slices.SortedFunc(maps.Values(s.findings), commonFirst) {
		if err := s.shrink(f, *shrinkLimit); err != nil {
			return err
		}
		text, err := s.transcript(f, *shrinkLimit > 0)
		if err != nil {
			return err
		}
		fmt.Println(text)
	}
	for _, verb := range slices.Sorted(maps.Keys(s.byVerb)) {
		fmt.Printf("# %-12s %v\n", verb, s.byVerb[verb])
	}
	fmt.Printf("# The real cluster refused %d commands.\n", s.refused)
	fmt.Printf("# Agreed: %v commands, %v whole sequences.\n", &s.commands, &s.sequences)
	return nil
}
