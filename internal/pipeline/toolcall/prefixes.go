package toolcall

import "github.com/ibid/ibid/dedup"

// Prefixes says what the tool puts before the lines of its result.
func (o Output) Prefixes() dedup.Prefixes {
	var p dedup.Prefixes
	// Where other output may stand beside numbered lines, only a tool's unmistakable forms count.
	likelihood := dedup.Always
	if o.Any(Log|Unknown) || o.Runs && o.Any(File) {
		likelihood = dedup.Perhaps
	}
	switch {
	case o.Reads && !o.Any(Numbered):
		// Some hosts' read tools number lines, and others of the same name do not.
		p.Numbers = dedup.Perhaps
		p.FirstLine = o.FirstLine
	case o.Any(Numbered | Edited):
		p.Numbers = likelihood
	}
	if o.Any(Hits) && !o.HitsUnnumbered {
		p.Hits = likelihood
		p.SpacedHits = o.HitsSpaced
	}
	switch {
	case o.Any(Unknown) || o.Any(Log|Data):
		p.Signs = dedup.Perhaps
	case o.Any(Diff | Edited):
		p.Signs = dedup.Always
	}
	return p
}

// searchOutput describes the result of a host's own search tool.
func searchOutput(tool string, fields map[string]any) Output {
	output := Output{Prints: Hits | Paths | Data}
	for _, key := range []string{"-n", "line_numbers", "lineNumbers", "line_number"} {
		output.HitsUnnumbered = output.HitsUnnumbered || fields[key] == false
	}
	// Claude Code's Grep prints as ripgrep does. The grep of pi and OpenClaw adds a space.
	output.HitsSpaced = tool != "Grep"
	// A search of one file may print its lines with nothing before them.
	if hasExtension(textOf(fields, pathKeys...)) || output.HitsUnnumbered {
		output.Prints = Hits | File
	}
	return output
}
