package rpc_test

import (
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// The conversions are plain casts, and records hold these numbers.
func TestStoredNumbersAreTheAPIs(t *testing.T) {
	reasons := map[stored.Reason]string{
		stored.NoReason: "UNSPECIFIED", stored.NoRepeat: "NO_REPEAT", stored.Short: "SHORT", stored.NoGain: "NO_GAIN",
		stored.AskedAgain: "ASKED_AGAIN", stored.BackingOff: "BACKING_OFF", stored.Instructions: "INSTRUCTIONS",
		stored.Secret: "SECRET", stored.IsExpansion: "EXPANSION", stored.OverSizeCap: "OVER_SIZE_CAP",
		stored.Observing: "OBSERVING", stored.HashCollision: "HASH_COLLISION", stored.CannotReplace: "CANNOT_REPLACE",
		stored.Exempt: "EXEMPT", stored.StoreFull: "STORE_FULL", stored.MayBeCleared: "MAY_BE_CLEARED",
		stored.AfterFailedEdit: "AFTER_FAILED_EDIT", stored.SourcePruned: "SOURCE_PRUNED",
	}
	for number, name := range ibidv1.PassReason_name {
		if got := "PASS_REASON_" + reasons[stored.Reason(number)]; got != name {
			t.Errorf("%d is %s here, and %s in the API", number, got, name)
		}
	}
	for kind, name := range map[stored.Kind]string{
		stored.Result: "RESULT", stored.ToolInput: "TOOL_INPUT", stored.UserMessage: "USER_MESSAGE", stored.AssistantMessage: "ASSISTANT_MESSAGE",
	} {
		if got := ibidv1.ItemKind(kind).String(); got != "ITEM_KIND_"+name {
			t.Errorf("%s is the API's %s", name, got)
		}
	}
}
