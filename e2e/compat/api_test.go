package compat

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

const module = "github.com/ssetap/ssetap"

// goCommand runs the go tool in a folder and returns its standard output.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &log)
	}
	return strings.TrimSpace(string(output))
}

// The names are frozen as text, like Go's own api/go1.txt, because the export data that apidiff stores can only be
// read by tools of about the same age.
func TestExportedNames(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(goCommand(t, harness.Root(), "list", "-export", "-f", "{{.Export}}", path))
	})
	api := facts{}
	for _, folder := range []string{"sse", "extproc", "metrics", "envoy"} {
		pkg, err := compiled.Import(module + "/" + folder)
		harness.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			api.addObject(folder, pkg.Scope().Lookup(name))
		}
	}
	harness.Must(t, api.holdFrozen("api.txt"))
}

// addObject adds an exported name, and its type unless that names an internal one.
func (f facts) addObject(parent string, object types.Object) {
	if !object.Exported() {
		return
	}
	name := parent + "." + object.Name()
	f.add("%s", name)
	kind := "var"
	switch object := object.(type) {
	case *types.TypeName:
		f.addMembers(name, object.Type())
		return
	case *types.Const:
		kind = "const " + object.Val().ExactString()
	case *types.Func:
		kind = "function"
	}
	description := types.TypeString(withoutParameterNames(object.Type()), nil)
	if !strings.Contains(description, "/internal/") {
		f.add("%s: %s %s", name, kind, strings.ReplaceAll(description, module+"/", ""))
	}
}

// addMembers adds the fields and methods of a type.
func (f facts) addMembers(name string, typ types.Type) {
	if types.Comparable(typ) {
		f.add("%s: comparable", name)
	}
	structure, isStruct := typ.Underlying().(*types.Struct)
	if isStruct {
		f.add("%s: struct", name)
		for field := range structure.Fields() {
			f.addObject(name, field)
		}
	}
	for method := range types.NewMethodSet(typ).Methods() {
		f.addObject(name, method.Obj())
	}
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		f.addObject("(*"+name+")", method.Obj())
	}
}

// withoutParameterNames drops the part of a signature that no caller depends on.
func withoutParameterNames(typ types.Type) types.Type {
	signature, isFunc := types.Unalias(typ).(*types.Signature)
	if !isFunc {
		return typ
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for variable := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", withoutParameterNames(variable.Type())))
		}
		return types.NewTuple(variables...)
	}
	params, results := unnamed(signature.Params()), unnamed(signature.Results())
	return types.NewSignatureType(nil, nil, nil, params, results, signature.Variadic())
}

// buildInAnotherModule compiles testdata/program where it cannot import internal packages, and returns its path.
func buildInAnotherModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/program")))
	// With the same requirements as ssetap, the build downloads nothing.
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(harness.Root(), name))
		harness.Must(t, err)
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	goCommand(t, dir, "mod", "edit", "-module=example.com/program",
		"-require="+module+"@v0.0.0", "-replace="+module+"="+harness.Root())
	goCommand(t, dir, "build", "-o", "program", ".")
	return filepath.Join(dir, "program")
}
