package suggest

import "testing"

func TestHint(t *testing.T) {
	candidates := []string{"web", "webs", "readyReplicas", "replicas", "database"}
	for word, want := range map[string]string{
		"wbe":            "web",
		"webss":          "webs",
		"ready_replicas": "readyReplicas",
		"repilcsa":       "replicas",
		"dtbse":          "",
		"datbs":          "",
		"databa":         "database",
		"xxdatabasex":    "database",
		"xxdatabasexx":   "",
		"w":              "",
		"":               "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(word, candidates); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
