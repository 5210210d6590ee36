package httpapi

import "net/http"

func (r *request) openAPI([]string) (*http.Response, error) { return nil, noSuchPath() }
