package restapi

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
)

func getObject(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	obj, err := read(c, r)
	if err != nil {
		return nil, err
	}
	return w.reply(http.StatusOK, newPresenter(c, r, w.format).object(obj))
}

func read(c *core.Cluster, r *request) (kinds.Object, error) {
	return core.Get(c, func(p *core.Parts) (kinds.Object, error) { return p.API.Read(r.Context(), r.kind, r.key) })
}

// position is what a continue token holds. It says where a page starts: in the cluster as it was at a
// version, after a key. A zero version is now.
type position struct {
	Version uint64    `json:"rv"`
	After   store.Key `json:"after"`
}

func listObjects(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	options, query, err := listOptions(r)
	if err != nil {
		return nil, err
	}
	start, atLeast, err := startOf(options)
	if err != nil {
		return nil, err
	}
	page, err := core.Get(c, func(p *core.Parts) (apiserver.Page, error) {
		if atLeast > p.Store.Version() {
			return apiserver.Page{}, apiserver.TooNew(atLeast, p.Store.Version())
		}
		if start.Version == 0 {
			start.Version = p.Store.Version()
		}
		return p.API.ListAt(query, start.Version, start.After, int(options.Limit))
	})
	if apierrors.IsResourceExpired(err) && options.Continue != "" {
		return nil, expiredPage(start)
	} else if err != nil {
		return nil, err
	}
	metadata := metav1.ListMeta{ResourceVersion: store.FormatVersion(start.Version), RemainingItemCount: page.Remaining}
	if page.More {
		metadata.Continue = position{Version: start.Version, After: store.KeyOf(page.Objects[len(page.Objects)-1])}.token()
	}
	return w.reply(http.StatusOK, newPresenter(c, r, w.format).list(page.Objects, metadata))
}

// listOptions reads the options of a list, a watch or the deletion of a collection.
func listOptions(r *request) (options metav1.ListOptions, query apiserver.Query, err error) {
	options, err = readOptions(r.query, metav1.Convert_url_Values_To_v1_ListOptions)
	if err != nil {
		return options, query, err
	}
	if r.key.Name != "" {
		options.FieldSelector = metav1.SingleObject(metav1.ObjectMeta{Name: r.key.Name}).FieldSelector
	}
	query, err = apiserver.ParseQuery(r.Context(), r.kind, r.key.Namespace, options.LabelSelector, options.FieldSelector)
	if err != nil {
		return options, query, err
	}
	return options, query, invalidOptions("ListOptions", listvalidation.ValidateListOptions(&internalversion.ListOptions{
		Watch: options.Watch, AllowWatchBookmarks: options.AllowWatchBookmarks, SendInitialEvents: options.SendInitialEvents,
		ResourceVersion: options.ResourceVersion, ResourceVersionMatch: options.ResourceVersionMatch, Continue: options.Continue,
	}, true))
}

// startOf returns where a list starts, and the version that the cluster must have reached.
func startOf(options metav1.ListOptions) (start position, atLeast uint64, err error) {
	atLeast, err = parseVersion(options.ResourceVersion)
	if err != nil {
		return start, 0, err
	}
	if options.Continue == "" {
		if match := options.ResourceVersionMatch; match == metav1.ResourceVersionMatchExact || match == "" && options.Limit > 0 {
			start.Version = atLeast
		}
		return start, atLeast, nil
	}
	if atLeast != 0 {
		return start, 0, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	}
	data, err := base64.RawURLEncoding.DecodeString(options.Continue)
	if err == nil {
		err = json.Unmarshal(data, &start)
	}
	if err != nil {
		return start, 0, apierrors.NewBadRequest("invalid continue token: continue key is not valid: " + err.Error())
	}
	return start, start.Version, nil
}

func parseVersion(text string) (uint64, error) {
	if text == "" {
		return 0, nil
	}
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		invalid := field.Invalid(field.NewPath("resourceVersion"), text, err.Error())
		return 0, apierrors.NewBadRequest("invalid resource version: " + invalid.Error())
	}
	return version, nil
}

func (p position) token() string {
	data, _ := json.Marshal(p)
	return base64.RawURLEncoding.EncodeToString(data)
}

func expiredPage(start position) error {
	err := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
		"You can start a new list without the continue parameter, or use the continue token in this response " +
		"to retrieve the remainder of the results.")
	err.ErrStatus.Continue = position{After: start.After}.token()
	return err
}
