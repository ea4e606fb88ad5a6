package memstore_test

import (
	"testing"

	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
	"github.com/ibid/ibid/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return memstore.New() })
}
