package kubectl

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

const downloadTimeout = time.Minute

func isURL(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")
}

// download fetches a manifest instead of the library, whose request has no timeout and cannot be interrupted.
func (h hostFiles) download(url string) ([]string, error) {
	if !h.command.Network {
		return nil, fmt.Errorf("reading %s needs the network, which a script may use only with --allow-host", url)
	}
	request, err := http.NewRequestWithContext(h.ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, fmt.Errorf("the URL passed to filename %q is not valid: %w", url, err)
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("unable to read URL %q, server reported %s, status code=%d", url, response.Status, response.StatusCode)
	}
	data, err := readBounded(response.Body, url)
	if err != nil {
		return nil, err
	}
	path, err := h.tempFile(url, data)
	return []string{path}, err
}
