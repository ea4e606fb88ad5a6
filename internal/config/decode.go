package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const (
	ruleTable     = "rule"
	tenantTable   = "tenant"
	modelTable    = "model"
	operatorTable = "operator"
)

// decoder applies the statements of one source, the file or a variable, to a config.
type decoder struct {
	config *Config
	// seen has the dotted keys that this source has set.
	seen map[string]bool
	// ignored has the statements that could not be applied, with their whole keys.
	ignored []statement
	// These entries are applied last, each whole or not at all.
	rules, tenants, operators, models []table
}

func (c *Config) decode(tables []table) {
	d := decoder{config: c, seen: map[string]bool{}}
	for _, t := range tables {
		d.table(t)
	}
	for _, s := range d.ignored {
		c.failSafe(s)
	}
	if d.seen[ruleTable] {
		c.Rules = nil
	}
	for _, t := range d.rules {
		c.addRule(t)
	}
	if d.seen[tenantTable] {
		c.Tenants = nil
	}
	c.addTenants(d.tenants)
	if d.seen[operatorTable] {
		c.Operators = nil
	}
	for _, t := range d.operators {
		c.addOperator(t)
	}
	if d.seen[modelTable] {
		c.Models = nil
	}
	for _, t := range d.models {
		c.addModel(t)
	}
}

func (d *decoder) table(t table) {
	switch {
	case t.name == nil:
	case d.entriesOf(t.name[0]) != nil:
		d.entry(t)
		return
	case t.err != nil || t.isEntry || !isSection(t.name):
		d.unknownTable(t)
		return
	}
	for _, s := range t.statements {
		s.key = slices.Concat(t.name, s.key)
		d.statement(s)
	}
}

func (d *decoder) entriesOf(name string) *[]table {
	return map[string]*[]table{
		ruleTable: &d.rules, tenantTable: &d.tenants, operatorTable: &d.operators, modelTable: &d.models,
	}[name]
}

// entry sets a rule, a tenant, an operator or a model aside.
func (d *decoder) entry(t table) {
	name := t.name[0]
	entries := d.entriesOf(name)
	isBudget := slices.Equal(t.name, []string{tenantTable, budgetTable}) && t.err == nil && !t.isEntry
	if isBudget && len(*entries) > 0 {
		last := &(*entries)[len(*entries)-1]
		last.statements = append(last.statements, t.under(budgetTable)...)
		return
	}
	if len(t.name) > 1 && t.err == nil {
		t.err = unknownKey(t.name)
	}
	if len(t.name) > 1 && len(*entries) > 0 {
		// A table such as [tenant.limits] is a part of the entry above it.
		last := &(*entries)[len(*entries)-1]
		last.statements = append(last.statements, statement{origin: t.origin, err: t.err})
		return
	}
	*entries = append(*entries, t)
	d.seen[name] = true
	d.config.origins[name] = t.origin
}

func (d *decoder) unknownTable(t table) {
	if t.err == nil {
		t.err = unknownKey(t.name)
	}
	if slices.ContainsFunc(ruleSubjects, t.has) {
		t.name = []string{ruleTable}
		d.entry(t)
		return
	}
	d.ignore(statement{key: t.name, origin: t.origin}, t.err)
	for _, s := range t.statements {
		s.key = slices.Concat(t.name, s.key)
		d.ignored = append(d.ignored, s)
	}
}

func (d *decoder) statement(s statement) {
	members, isTable := s.value.(map[string]any)
	list, isList := s.value.([]any)
	key := strings.Join(s.key, ".")
	switch {
	case s.err != nil:
		d.ignore(s, s.err)
	case isTable && len(s.key) == 1:
		d.table(inlineTable(s, members))
	case isList && d.entriesOf(key) != nil:
		d.inlineEntries(s, list)
	case d.seen[key]:
		d.ignore(s, setTwice(s.key))
	default:
		d.set(s)
	}
}

func (d *decoder) set(s statement) {
	err := assign(d.config, s.key, s.value)
	if errors.Is(err, errUnknownKey) {
		err = unknownKey(s.key)
	}
	if err != nil {
		d.ignore(s, err)
		return
	}
	key := strings.Join(s.key, ".")
	d.seen[key] = true
	d.config.origins[key] = s.origin
	if key == "profile" {
		d.config.profileInDoubt = false
	}
}

func (d *decoder) inlineEntries(s statement, list []any) {
	d.seen[s.key[0]] = true
	d.config.origins[s.key[0]] = s.origin
	for _, element := range list {
		members, isTable := element.(map[string]any)
		if !isTable {
			d.ignore(s, wrongType("a list of tables"))
			continue
		}
		d.entry(inlineTable(s, members))
	}
}

func (d *decoder) ignore(s statement, cause error) {
	d.config.problem(s.origin, cause)
	d.ignored = append(d.ignored, s)
}

func inlineTable(s statement, members map[string]any) table {
	t := table{name: s.key, origin: s.origin}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member := statement{key: []string{strings.ToLower(name)}, value: members[name], origin: s.origin}
		t.statements = append(t.statements, member)
	}
	return t
}

// under returns the statements with a name before each key.
func (t table) under(name string) []statement {
	statements := slices.Clone(t.statements)
	for i, s := range statements {
		statements[i].key = append([]string{name}, s.key...)
	}
	return statements
}

func (t table) has(key string) bool {
	return slices.ContainsFunc(t.statements, func(s statement) bool { return slices.Equal(s.key, []string{key}) })
}

// decodeEntry fills an entry, and returns the statements that it could not use.
func (t table) decodeEntry(target any) (faults []statement) {
	if t.err != nil {
		faults = append(faults, statement{origin: t.origin, err: t.err})
	}
	seen := map[string]bool{}
	for _, s := range t.statements {
		key := strings.Join(s.key, ".")
		switch {
		case s.err != nil:
		case seen[key]:
			s.err = setTwice(slices.Concat(t.name, s.key))
		default:
			s.err = assign(target, s.key, s.value)
		}
		seen[key] = true
		if errors.Is(s.err, errUnknownKey) {
			s.err = unknownKey(slices.Concat(t.name, s.key))
		}
		if s.err != nil {
			faults = append(faults, s)
		}
	}
	return faults
}

// isSection reports whether name is that of a table such as [lean].
func isSection(name []string) bool {
	field, _, found := fieldAt(reflect.ValueOf(Config{}), name)
	return found && len(name) == 1 && field.Kind() == reflect.Struct
}

func unknownKey(key []string) error { return fmt.Errorf("unknown key %q", strings.Join(key, ".")) }

func setTwice(key []string) error { return fmt.Errorf("%q is set twice", strings.Join(key, ".")) }
