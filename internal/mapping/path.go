package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// These stand for parts of the message other than its body's fields.
const (
	keyPath  = "$key"
	idPath   = "$id"
	tagPath  = "$tag"
	bodyPath = "$body"
)

var specialPaths = []string{keyPath, idPath, tagPath, bodyPath}

// fromString is GJSON's step into JSON that is inside a string.
const fromString = "@fromstr"

var (
	bracketIndex = regexp.MustCompile(`^[^{\["#]+\[(\d+|\*)]`)
	memberName   = regexp.MustCompile(`^([^{\[#@!*?\\]|\\.)([^*?\\]|\\.)*$`)
	arrayStep    = regexp.MustCompile(`^(#.*|\d+)$`)
	escape       = regexp.MustCompile(`\\(.)`)
)

// checkPath finds the usual mistakes. GJSON itself reports none, and just finds nothing.
func checkPath(path string) error {
	if slices.Contains(specialPaths, path) {
		return nil
	}
	if strings.HasPrefix(path, "$") {
		return fmt.Errorf("must be a GJSON path, which has no $ in front, or one of %v", specialPaths)
	}
	steps, balanced := split(path, ".|")
	if !balanced {
		return errors.New("has a bracket or a quote that is not closed")
	}
	for _, step := range steps {
		modifier, isModifier := strings.CutPrefix(step, "@")
		modifier, _, _ = strings.Cut(modifier, ":")
		switch {
		case step == "":
			return errors.New("is empty, or has an empty step")
		case bracketIndex.MatchString(step):
			return errors.New("must be a GJSON path, which writes a[0] as a.0 and a[*] as a.#")
		case isModifier && !gjson.ModifierExists(modifier, nil):
			return fmt.Errorf(`has @%s, which GJSON lacks; write \@ for a name that begins so`, modifier)
		}
	}
	return nil
}

// split cuts a path at the separators that are outside brackets and quotes.
func split(path, separators string) (parts []string, balanced bool) {
	depth, quoted, start := 0, false, 0
	for i := 0; i < len(path) && depth >= 0; i++ {
		switch c := path[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("{[(", c) >= 0:
			depth++
		case strings.IndexByte("}])", c) >= 0:
			depth--
		case depth == 0 && strings.IndexByte(separators, c) >= 0:
			parts, start = append(parts, path[start:i]), i+1
		}
	}
	return append(parts, path[start:]), depth == 0 && !quoted
}

// noMember ends a list of names where it cannot be told what a path reads. No JSON has it as a name.
const noMember = "\xff"

// membersRead returns the members that a path reads, each as the names that lead to it.
// Arrays take no name. What it cannot follow counts as unread.
func membersRead(path string) (members [][]string) {
	if slices.Contains(specialPaths, path) {
		return nil
	}
	var names []string
	steps, _ := split(strings.TrimSpace(path), ".|")
	for _, step := range steps {
		switch {
		case arrayStep.MatchString(step):
		case step == fromString || memberName.MatchString(step):
			names = append(names, escape.ReplaceAllString(step, "$1"))
		case strings.HasPrefix(step, "{") || strings.HasPrefix(step, "["):
			selectors, _ := split(step[1:max(1, len(step)-1)], ",")
			for _, selector := range selectors {
				nameAndPath, _ := split(selector, ":")
				for _, inner := range membersRead(nameAndPath[len(nameAndPath)-1]) {
					members = append(members, slices.Concat(names, inner))
				}
			}
			return members
		default:
			return [][]string{append(names, noMember)}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return [][]string{names}
}

// listOf returns the member whose entries a path goes through.
func listOf(path string) [][]string {
	list, _, _ := strings.Cut(path, ".#")
	return membersRead(list)
}

// envelopeOf returns the names that lead to the object in which a path ends.
func envelopeOf(path string) []string {
	members := membersRead(path)
	if len(members) != 1 || strings.Contains(path, "#") {
		return nil
	}
	names := members[0][:len(members[0])-1]
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == fromString })
}
