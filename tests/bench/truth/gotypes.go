// Truth from go/types, for one module, as it is built on this platform.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	root, module string
	files        = token.NewFileSet()
	standard     = importer.ForCompiler(files, "source", nil)
	loaded       = map[string]*types.Package{}
	out          = json.NewEncoder(os.Stdout)
)

type loader struct{}

func (loader) Import(path string) (*types.Package, error) {
	if rest, ours := strings.CutPrefix(path, module); ours {
		if loaded[path] == nil {
			found, _ := build.ImportDir(root+rest, 0)
			loaded[path] = check(path, found.Dir, append(found.GoFiles, found.TestGoFiles...))
		}
		return loaded[path], nil
	}
	if strings.Contains(strings.Split(path, "/")[0], ".") {
		return nil, fs.ErrNotExist
	}
	return standard.Import(path)
}

func place(at token.Pos) (string, int) {
	found := files.Position(at)
	if path, ours := strings.CutPrefix(found.Filename, root+"/"); ours {
		return path, found.Line
	}
	return "", 0
}

func check(path, folder string, names []string) *types.Package {
	loaded[path] = types.NewPackage(path, filepath.Base(path))
	var parsed []*ast.File
	for _, name := range names {
		file, _ := parser.ParseFile(files, filepath.Join(folder, name), nil, 0)
		parsed = append(parsed, file)
	}
	info := types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: loader{}, Error: func(error) {}}
	checked, _ := config.Check(path, files, parsed, &info)
	for _, file := range parsed {
		ast.Inspect(file, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				report(name, &info, checked)
			}
			return true
		})
	}
	return checked
}

func report(name *ast.Ident, info *types.Info, checked *types.Package) {
	path, line := place(name.Pos())
	if used := info.Uses[name]; used != nil {
		target, at := place(used.Pos())
		out.Encode([]any{"use", path, line, name.Name, target, at})
	} else if defined := info.Defs[name]; defined == nil {
		out.Encode([]any{"use", path, line, name.Name, nil, 0})
	} else if function, ok := defined.(*types.Func); ok && function.Signature().Recv() != nil {
		owner := regexp.MustCompile(`\[.*|.*\.`).ReplaceAllString(function.Signature().Recv().Type().String(), "")
		out.Encode([]any{"symbol", path, line, owner + "." + name.Name})
	} else if defined.Parent() == checked.Scope() && name.Name != "_" {
		out.Encode([]any{"symbol", path, line, name.Name})
	}
}

func main() {
	root, _ = filepath.Abs(os.Args[1])
	manifest, _ := os.ReadFile(root + "/go.mod")
	module = string(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1])
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, _ error) error {
		if found, err := build.ImportDir(folder, 0); entry.IsDir() && err == nil {
			path := module + strings.TrimPrefix(folder, root)
			loader{}.Import(path)
			check(path+"_test", folder, found.XTestGoFiles)
		}
		return nil
	})
}
