package summary

import (
	_ "embed"
	"html/template"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed style.css
	style string
	//go:embed parts.html
	partsSource string
)

// Style returns the style sheet that tables and plots need. It also sets a page's type and colours, and lays out the
// plots within an element of the class "plots".
func Style() template.CSS { return template.CSS(style) }

var parts = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"position":  func(percent float64) string { return strconv.FormatFloat(percent, 'f', 2, 64) },
		"printable": Printable,
	}
	return template.Must(template.New("parts").Funcs(functions).Parse(partsSource))
})

func render(name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := parts().ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}
