package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/local/home"
)

const redacting = "profile = 'exact'\n[redact]\nenabled = true\npatterns = [\n'x+',\n]\n"

// watchSaving returns a watcher whose clock stands still, so that no save is too slow.
func watchSaving(t *testing.T) *Watcher {
	w := Watch(save(t, redacting), home.Dir(t.TempDir()))
	w.now = stoppedAt(t, w.path)
	w.Current()
	return w
}

func stoppedAt(t *testing.T, path string) func() time.Time {
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.ModTime
}

func overwrite(t *testing.T, w *Watcher, text string) {
	if err := os.WriteFile(w.path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	w.now = stoppedAt(t, w.path)
}

func wantRedaction(t *testing.T, w *Watcher, when string) {
	t.Helper()
	got := w.Current().Redact
	if _, err := os.Stat(w.state.FailClosed()); err != nil || !got.Enabled || len(got.Patterns) != 1 {
		t.Errorf("%q: %+v, %v", when, got, err)
	}
}

func TestRedactionHoldsAtEveryByteOfASave(t *testing.T) {
	w := watchSaving(t)
	for end := range len(redacting) + 1 {
		overwrite(t, w, redacting[:end])
		wantRedaction(t, w, redacting[:end])
	}
}

func TestAFileThatIsMovedAwayForASaveStaysInForce(t *testing.T) {
	w := watchSaving(t)
	if err := os.Rename(w.path, w.path+"~"); err != nil {
		t.Fatal(err)
	}
	w.now = stoppedAt(t, strings.TrimSuffix(w.path, "config.toml"))
	wantRedaction(t, w, "absent")
	if got := w.Current().Profile; got != Exact {
		t.Errorf("the profile is %s", got)
	}
}

func TestAServiceThatStartsDuringASaveRedacts(t *testing.T) {
	w := watchSaving(t)
	overwrite(t, w, "")
	restarted := Watch(w.path, w.state)
	restarted.now = w.now
	if !restarted.Current().Redact.Enabled {
		t.Error("redaction is off")
	}
}

func TestRedactionGoesOffAtOnceWhenToldAndOtherwiseOnceTheFileRests(t *testing.T) {
	for text, wait := range map[string]time.Duration{
		"[redact]\nenabled = false": 0, "profile = 'exact'": settleTime, "": emptySettleTime,
	} {
		w := watchSaving(t)
		overwrite(t, w, text)
		if got := w.Current().Redact.Enabled; got != (wait > 0) {
			t.Errorf("%q: at first, enabled is %v", text, got)
		}
		later := w.now().Add(wait + time.Second)
		w.now = func() time.Time { return later }
		got := w.Current().Redact
		if _, err := os.Stat(w.state.FailClosed()); err == nil || got.Enabled {
			t.Errorf("%q: later, %+v", text, got)
		}
	}
}

func TestTheCommandOutlastsAFileThatCannotBeRead(t *testing.T) {
	w := Watch(save(t, "[command]\nrun = ['guard']"), "")
	w.Current()
	overwrite(t, w, strings.Repeat("#", maxFileBytes+1))
	later := w.now().Add(time.Hour)
	w.now = func() time.Time { return later }
	if got := w.Current(); len(got.Command.Run) != 1 || len(got.Problems) != 1 {
		t.Errorf("command %+v, problems %q", got.Command, got.Problems)
	}
}

func TestPatternsOutlastASlipInThem(t *testing.T) {
	w := watchSaving(t)
	overwrite(t, w, strings.Replace(redacting, "patterns", "paterns", 1))
	later := w.now().Add(time.Hour)
	w.now = func() time.Time { return later }
	wantRedaction(t, w, "mistyped")
}
