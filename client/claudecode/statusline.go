package claudecode

import (
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/text/lazy"
)

const statusLineKey = "statusLine"

// ourStatusLine matches the whole of a command that install wrote, wherever ibid was then. One
// that the user has made part of their own is theirs.
var ourStatusLine = lazy.Regexp(`^'([^']|'\\'')*' statusline --home '([^']|'\\'')*'$`)

func hasOurStatusLine(user *jsonedit.Doc) bool {
	value, _ := user.Get(statusLineKey, "command")
	command, _ := value.(string)
	return ourStatusLine().MatchString(command)
}

// planStatusLine adds ours if that is asked for, keeps it up to date, and otherwise offers it.
func planStatusLine(plan *setup.Plan, env setup.Env, user *jsonedit.Doc) error {
	_, hasOne := user.Get(statusLineKey)
	switch {
	case hasOurStatusLine(user):
		return user.Set(env.StatusLineCommand(), statusLineKey, "command")
	case hasOne:
		plan.Note("Your own status line stays. To show the session's fill, cost and saving in it, " +
			"pipe its input to: ibid statusline")
	case env.StatusLine:
		return user.Set(object{"type": "command", "command": env.StatusLineCommand()}, statusLineKey)
	default:
		plan.Note("To see each session's fill, cost and saving below the prompt: ibid install " + name + " --statusline")
	}
	return nil
}

func removeStatusLine(user *jsonedit.Doc) {
	if hasOurStatusLine(user) {
		user.Delete(statusLineKey)
	}
}
