package mapping

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
)

// object builds a JSON object.
type object []byte

// add takes a name in quotes, and a value in JSON.
func (o *object) add(quotedName, value string) {
	separator := byte(',')
	if len(*o) == 0 {
		separator = '{'
	}
	*o = append(append(append(append(*o, separator), quotedName...), ':'), value...)
}

func (o *object) set(name, value string) { o.add(`"`+name+`"`, value) }

// text returns the object, or "" if it has no members.
func (o *object) text() string {
	if len(*o) == 0 {
		return ""
	}
	return string(*o) + "}"
}

// merge returns the members of two objects. Where both have a name, the first wins.
func merge(first, second string) string {
	if first == "" || second == "" {
		return cmp.Or(first, second)
	}
	var merged object
	seen := map[string]bool{}
	for _, text := range []string{first, second} {
		for name, value := range gjson.Parse(text).ForEach {
			if !seen[name.Str] {
				seen[name.Str] = true
				merged.add(name.Raw, value.Raw)
			}
		}
	}
	return merged.text()
}

var errBadInnerJSON = errors.New("a string that the mapping reads as JSON is not valid JSON")

// partition divides valid JSON into the members that some paths lead to, and the rest.
// A path is a list of names, in which * fits any; an array stands for each of its entries.
// A part that would be empty is "".
func partition(value gjson.Result, paths [][]string) (picked, rest string, err error) {
	switch {
	case len(paths) == 0:
		return "", value.Raw, nil
	case slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 }):
		return value.Raw, "", nil
	case value.IsObject():
		return partitionObject(value, paths)
	case value.IsArray():
		return partitionArray(value, paths)
	}
	inner := pathsWithin(paths, fromString, false)
	if value.Type != gjson.String || len(inner) == 0 {
		return "", value.Raw, nil
	}
	if checkJSON([]byte(value.Str)) != nil {
		return "", "", errBadInnerJSON
	}
	return partition(gjson.Parse(value.Str), inner)
}

func partitionObject(value gjson.Result, paths [][]string) (string, string, error) {
	var picked, rest object
	for name, member := range value.ForEach {
		these, others, err := partition(member, pathsWithin(paths, name.Str, true))
		if err != nil {
			return "", "", err
		}
		if these != "" {
			picked.add(name.Raw, these)
		}
		if others != "" {
			rest.add(name.Raw, others)
		}
	}
	return picked.text(), rest.text(), nil
}

// partitionArray leaves null for an entry that has nothing in a part, so that the others keep their places.
func partitionArray(value gjson.Result, paths [][]string) (string, string, error) {
	var picked, rest array
	for _, entry := range value.ForEach {
		these, others, err := partition(entry, paths)
		if err != nil {
			return "", "", err
		}
		if entry.Type == gjson.Null { // it only keeps a place
			these, others = "", ""
		}
		picked.add(these)
		rest.add(others)
	}
	return picked.text(), rest.text(), nil
}

// pathsWithin returns what is left of the paths that begin with a name.
func pathsWithin(paths [][]string, name string, orAny bool) (within [][]string) {
	for _, path := range paths {
		if path[0] == name || orAny && path[0] == "*" {
			within = append(within, path[1:])
		}
	}
	return within
}

// array builds a JSON array.
type array struct {
	entries  []byte
	hasValue bool
}

func (a *array) add(value string) {
	a.entries = append(append(a.entries, ','), cmp.Or(value, "null")...)
	a.hasValue = a.hasValue || value != ""
}

// text returns the array, or "" if no entry has a value.
func (a *array) text() string {
	if !a.hasValue {
		return ""
	}
	return "[" + string(a.entries[1:]) + "]"
}

// lift moves the members of an inner object up beside those of the outer one.
func lift(outer string, names []string) string {
	if len(names) == 0 {
		return outer
	}
	picked, rest, _ := partition(gjson.Parse(outer), [][]string{names}) // only a path into a string can fail
	inner := gjson.Parse(picked)
	for _, name := range names {
		inner = inner.Get(gjson.Escape(name))
	}
	if !inner.IsObject() {
		return outer
	}
	return merge(inner.Raw, rest)
}
