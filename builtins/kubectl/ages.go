package kubectl

import (
	"encoding/json"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
)

// plainTables reduces the server's tables to what --server-print=false shows, which would take ages from the wall clock.
func (g getter) plainTables(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || !strings.Contains(request.Header.Get("Accept"), "as=Table") {
		return response, err
	}
	return response, rewrite(response, func(table *metav1.Table) error {
		table.ColumnDefinitions = []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}}
		for i, row := range table.Rows {
			var obj metav1.PartialObjectMetadata
			if err := json.Unmarshal(row.Object.Raw, &obj); err != nil {
				return err
			}
			table.Rows[i].Cells = []any{obj.Name, duration.HumanDuration(g.cluster.Now().Sub(obj.CreationTimestamp.Time))}
		}
		return nil
	})
}
