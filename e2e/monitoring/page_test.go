package monitoring

import (
	"regexp"
	"strings"
	"testing"
)

const tenantQuestion = "What happened yesterday, to this tenant, or to this request?"

// onCallPage maps each question of docs/on-call.md to the text under it. The introduction has the empty key.
type onCallPage map[string]string

func readOnCallPage(t *testing.T) onCallPage {
	sections := strings.Split(readText(t, "docs/on-call.md"), "\n## ")
	page := onCallPage{"": sections[0]}
	for _, section := range sections[1:] {
		question, body, _ := strings.Cut(section, "\n")
		page[question] = body
	}
	return page
}

// blocks returns the code blocks in one language under a question.
func (p onCallPage) blocks(question, language string) (blocks []string) {
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range fenced.FindAllStringSubmatch(p[question], -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// commands returns the shell blocks under a question that run this program.
func (p onCallPage) commands(question, program string) (commands []string) {
	for _, block := range p.blocks(question, "sh") {
		if strings.HasPrefix(block, program+" ") {
			commands = append(commands, block)
		}
	}
	return commands
}

// serveFlags returns every flag that the page gives `ssetap serve`. None has a space in it.
func (p onCallPage) serveFlags() (flags []string) {
	for _, command := range append(p.commands("", "ssetap serve"), p.commands(tenantQuestion, "ssetap serve")...) {
		flags = append(flags, strings.Fields(strings.ReplaceAll(command, `"`, ""))[2:]...)
	}
	return flags
}
