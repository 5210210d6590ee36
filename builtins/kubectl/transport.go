package kubectl

import (
	"net/http"
)

// An interceptor stands between a command and the cluster.
type interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

type transport struct {
	*run
	server http.RoundTripper
}

// logsRequests is the verbosity from which kubectl shows its requests.
const logsRequests = 6

func (t transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	t.returnArgs()
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	if !t.client.wantsManagedFields {
		request = request.Clone(request.Context())
		request.Header.Set("Prefer", "managed-fields=omit")
	}
	if t.intercept != nil {
		response, err = t.intercept(request, t.server)
	} else {
		response, err = t.server.RoundTrip(request)
	}
	if err != nil {
		return nil, err
	}
	if t.client.verbosity >= logsRequests {
		t.log('I', `"Response" verb=%q url=%q status=%q milliseconds=0`, request.Method, request.URL, response.Status)
	}
	response.Header.Del("Retry-After") // client-go would sleep in real time, for an answer that cannot change
	return response, nil
}
