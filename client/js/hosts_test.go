//go:build hosts

package js_test

import (
	"testing"

	"github.com/ibid/ibid/internal/testing/clienttest"
	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestTheScenariosOfAllClients(t *testing.T) {
	clienttest.Run(t, clienttest.Program("node", hosttest.Cache(t, "js", "scenario-client.mjs")))
}

func TestTheAdapterForTheAISDK(t *testing.T) {
	for _, kind := range []string{"generate", "stream"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			clienttest.RunAdapter(t, clienttest.Adapter{Command: []string{"node", hosttest.Cache(t, "js", "app-ai.mjs"), kind}})
		})
	}
}
