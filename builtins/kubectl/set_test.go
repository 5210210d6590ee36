package kubectl_test

import "testing"

func TestImportedVariablesComeInOrder(t *testing.T) {
	l := newLab(t)
	l.expect("create configmap c --from-literal=b=1 --from-literal=d=1 --from-literal=a=1 --from-literal=c=1", 0, "created")
	l.expect("create deployment web --image=nginx", 0, "created")
	l.expect("set env deploy/web Z=1 Y=1", 0, "updated")
	const want = "Warning: key a transferred to A\nWarning: key b transferred to B\nWarning: key c transferred to C\nWarning: key d transferred to D\nZ Y A B C D"
	for range 30 { // one order of the map is far likelier than the others
		l.expect("set env deploy/web --from=configmap/c --dry-run=client -o jsonpath={..env[*].name}", 0, want)
	}
}
