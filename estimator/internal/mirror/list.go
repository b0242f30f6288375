package mirror

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

const pageSize = 500

// listInPages reads a kind from an API server that does not stream lists, and holds only one page of it whole.
//
// The reflector's own paging keeps every object whole until the last page. It also asks for resourceVersion 0,
// for which the API server ignores the limit. The latest state, which is asked for here, is never too old for it.
func listInPages[List runtime.Object](ctx context.Context, client typedClient[List], fields string) (runtime.Object, error) {
	all := &metainternalversion.List{}
	options := metav1.ListOptions{FieldSelector: fields, Limit: pageSize}
	for {
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		// Without the copy, one item that is kept would keep its whole page.
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			all.Items = append(all.Items, &listItem{snapshot.Trim(item.(snapshot.Object))})
			return nil
		})
		if err != nil {
			return nil, err
		}
		if options.Continue = position.GetContinue(); options.Continue == "" {
			all.ResourceVersion = position.GetResourceVersion()
			return all, nil
		}
	}
}

// listItem carries a trimmed object through the reflector, which takes only runtime.Objects from a list.
type listItem struct{ object snapshot.Object }

func (*listItem) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject shares the object, which nothing changes before the snapshot has it.
func (i *listItem) DeepCopyObject() runtime.Object { return &listItem{i.object} }
