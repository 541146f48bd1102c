package workload

import "strings"

// words are short and common, so that most tokenizers make one token of each.
var words = strings.Fields(`
	air animal answer apple arm art baby back bag ball bank bed bell bird black blue board boat body book box boy
	bread bridge brother brown car card cat chair child city class clock cloud coat cold color corn country cup
	dance dark day deep desk dog door dream dress drink earth east egg engine eye face farm father field fire
	fish floor flower food foot forest friend fruit game garden gate girl glass gold grass green ground hair hand
	hat head heart hill home horse hour house ice iron island key king lake land leaf letter light line map
	market milk money month moon morning mother mountain music name night north ocean oil page paper park path
	plant rain red ring river road rock roof room salt sand school sea seed ship shop sister sky snow song sound
	south spring star stone storm story street summer sun table town train tree valley village voice wall water
	west wind wood`)

// Words returns n words, each followed by a space. Pick chooses a number below the one that it is given.
func Words(n int, pick func(int) int) string {
	var text strings.Builder
	for range n {
		text.WriteString(words[pick(len(words))])
		text.WriteByte(' ')
	}
	return text.String()
}
