package interp_test

import (
	"context"
	"log"
	"os"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/interp"
)

func Example() {
	c, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	session, err := interp.New(interp.WithCluster(c), interp.WithStdout(os.Stdout))
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	err = session.Exec(context.Background(), "lab.star", `
run("web", "nginx")
sleep("5m")
print(get("pods"))
`)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// NAME   READY   STATUS    RESTARTS   AGE
	// web    1/1     Running   0          5m
}
