//go:build hosts

package python_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/internal/testing/clienttest"
	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/testing/testcert"
)

// python is the interpreter of one of the environments that test/install makes.
func python(t *testing.T, environment string) string {
	return hosttest.Cache(t, "python", environment, "bin", "python")
}

func script(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("test", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheScenariosOfAllClients(t *testing.T) {
	for _, kind := range []string{"blocking", "async"} {
		t.Run(kind, func(t *testing.T) {
			clienttest.Run(t, clienttest.Program(python(t, "bare"), script(t, "scenario_client.py"), kind))
		})
	}
}

func TestWhatOnlyPythonHas(t *testing.T) {
	cert, key := testcert.Files(t)
	other, _ := testcert.Files(t)
	command := exec.Command(python(t, "bare"), "-B", "-m", "unittest", "discover", "test")
	command.Env = []string{
		"HOME=" + t.TempDir(), "IBID_HOME=" + testbinary.Home(t), "IBID_BIN=" + testbinary.Path(t),
		"CERT=" + cert, "KEY=" + key, "OTHER_CA=" + other,
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAdapters(t *testing.T) {
	command := func(name string, args ...string) []string {
		return append([]string{python(t, "frameworks"), "-B", script(t, name)}, args...)
	}
	for name, adapter := range map[string]clienttest.Adapter{
		"langchain":       {Command: command("app_langchain.py", "blocking")},
		"langchain async": {Command: command("app_langchain.py", "async")},
		"strands":         {Command: command("app_strands.py")},
		"agents chat":     {Command: command("app_agents.py", "chat"), SummarisesAll: true, HandOff: "transfer_to_expert"},
		"agents streamed": {Command: command("app_agents.py", "streamed"), SummarisesAll: true, HandOff: "transfer_to_expert"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clienttest.RunAdapter(t, adapter)
		})
	}
}

func TestTheAdaptersInOddSetUps(t *testing.T) {
	command := exec.Command(python(t, "frameworks"), "-B", script(t, "odd_setups.py"))
	command.Env = []string{"HOME=" + t.TempDir(), "IBID_HOME=" + testbinary.Home(t), "IBID_BIN=" + testbinary.Path(t), "IBID_TIMEOUT_MS=60000"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
