// Package category matches the text in a file with the text that a model knows.
// A model may ignore any other, so a stray space or capital would go unnoticed.
package category

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A Vocabulary is the text that a model knows in one column.
type Vocabulary struct {
	spellings map[string]string // the categories, under themselves and their plain spellings
	loose     map[string]string // and under their loose spellings
}

// NewVocabulary takes the categories as the model spells them.
func NewVocabulary(categories []string) Vocabulary {
	v := Vocabulary{map[string]string{}, map[string]string{}}
	for _, category := range categories {
		v.spellings[Plain(category)], v.loose[looseSpelling(category)] = category, category
	}
	// A category always finds itself, even if another has the same plain spelling.
	for _, category := range categories {
		v.spellings[category] = category
	}
	delete(v.loose, "")
	return v
}

// Find returns the model's spelling of some text.
func (v Vocabulary) Find(text string) (category string, ok bool) {
	if category, ok = v.spellings[text]; ok {
		return category, true
	}
	if category, ok = v.spellings[strings.TrimSpace(text)]; ok {
		return category, true
	}
	category, ok = v.spellings[Plain(text)]
	return category, ok
}

// Plain drops differences that cannot be seen, and the ".0" that pandas puts
// after every whole number in a column once that has a gap.
func Plain(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, "0") && wholeFloat.MatchString(text) {
		return text[:strings.IndexAny(text, ".,")]
	}
	return norm.NFC.String(text)
}

// wholeFloat leaves out "1.000", which may be a thousand.
var wholeFloat = regexp.MustCompile(`^-?\d+[.,]00?$`)

// looseSpelling drops case, width and punctuation too. These may matter, so it only serves to warn.
func looseSpelling(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// A Place is a column of one of a model's inputs.
type Place struct{ Field, Column int }

// Vocabularies returns what a model knows in each column that it encodes as text.
func Vocabularies[T dot.Float](g *graph.Graph[T]) map[Place]Vocabulary {
	encoders := map[Place][]int{} // the parameters that hold their categories
	var untraced []int            // those that may serve any column
	for _, n := range g.Nodes {
		if n.Kind != graph.Encode || g.Parameters[n.Parameter].Type != graph.Text {
			continue
		}
		for i := range n.Width {
			input, column, ok := g.Origin(n.Operands[0], 0, i)
			if ok && g.Nodes[g.Inputs[input].Node].Domain == n.Domain {
				encoders[Place{input, column}] = append(encoders[Place{input, column}], n.Parameter)
			} else if !slices.Contains(untraced, n.Parameter) {
				untraced = append(untraced, n.Parameter)
			}
		}
	}
	for i, in := range g.Inputs {
		for column := 0; column < in.Width && in.Type == graph.Text && untraced != nil; column++ {
			encoders[Place{i, column}] = append(encoders[Place{i, column}], untraced...)
		}
	}
	// The columns of a wide input mostly share one large vocabulary.
	all, made := map[Place]Vocabulary{}, map[string]Vocabulary{}
	for place, parameters := range encoders {
		key := fmt.Sprint(parameters)
		if _, ok := made[key]; !ok {
			var categories []string
			for _, p := range parameters {
				for _, text := range g.Parameters[p].Ints {
					categories = append(categories, g.Texts[text])
				}
			}
			made[key] = NewVocabulary(categories)
		}
		all[place] = made[key]
	}
	return all
}

// IsOneOf reports whether text has the plain spelling of one of the choices.
func IsOneOf(text string, choices []string) bool {
	text = Plain(text)
	return slices.ContainsFunc(choices, func(choice string) bool { return Plain(choice) == text })
}
