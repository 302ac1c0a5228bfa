package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"belay/inspect/wire"
	"belay/inspect/wire/jsondoc"
)

// maxTokens bounds a GraphQL document, and with it the parser's recursion.
const maxTokens = 100_000

// unfoldGraphQL adds what a GraphQL request asks for, if it is one. It takes the
// JSON of each reading of the request's two members.
func (a *arguments) unfoldGraphQL(queries, variables []string) {
	if len(queries) > 1 && variables != nil {
		a.fail(errors.New(`the key "query" is repeated or spelt in another case, so servers would disagree about the request`))
		return
	}
	for _, raw := range queries {
		if query, err := jsondoc.CheckText(raw, a.limits.Depth); err == nil {
			a.graphQL(query.Text(), variables)
		}
	}
}

// variablesIn returns an object of variables. In a query string or a form, it
// is JSON inside a string.
func (a *arguments) variablesIn(raw string) *jsondoc.Node {
	object, _ := jsondoc.CheckText(raw, a.limits.Depth) // it was checked as part of the body
	if object.IsString() {
		object, _ = jsondoc.CheckText(object.Text(), a.limits.Depth) // a server would find none either
	}
	return object
}

// graphQL adds the arguments of a document's fields, with the variables put in
// their places: a variable's own name says nothing of what it is for.
func (a *arguments) graphQL(query string, variables []string) {
	if !strings.Contains(query, "{") {
		return
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: query}, maxTokens)
	if err != nil && strings.Contains(err.Error(), "exceeded token limit") {
		a.fail(fmt.Errorf("the GraphQL document is over the limit of %d tokens", maxTokens))
	}
	if err != nil || len(document.Operations) == 0 {
		return
	}
	g := &graph{arguments: a, values: map[string][]string{}}
	given := map[string]bool{}
	for _, raw := range variables {
		object := a.variablesIn(raw)
		for name, value := range object.Members() {
			if a.field() {
				g.values[name], given[name] = append(g.values[name], value.Raw()), true
			}
		}
	}
	a.kind = cmp.Or(a.kind, GraphQLQuery)
	for _, operation := range document.Operations {
		if operation.Operation == ast.Mutation {
			a.kind = GraphQLMutation
		}
		for _, definition := range operation.VariableDefinitions {
			if definition.DefaultValue != nil && !given[definition.Variable] {
				g.values[definition.Variable] = append(g.values[definition.Variable], string(g.appendValue(nil, definition.DefaultValue, 0)))
			}
		}
	}
	for _, operation := range document.Operations {
		g.selections(operation.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		g.selections(fragment.SelectionSet)
	}
}

type graph struct {
	*arguments
	// values are each variable's readings, as JSON.
	values map[string][]string
}

func (g *graph) selections(set ast.SelectionSet) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			g.selections(s.SelectionSet)
		case *ast.Field:
			object := &ast.Value{Kind: ast.ObjectValue}
			for _, argument := range s.Arguments {
				object.Children = append(object.Children, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
			}
			if len(object.Children) > 0 {
				g.add(s.Name, jsondoc.View(g.appendValue(nil, object, 1)))
			}
			g.selections(s.SelectionSet)
		}
	}
}

func (g *graph) appendValue(out []byte, v *ast.Value, depth int) []byte {
	if depth > g.limits.Depth {
		g.err = fmt.Errorf("%w: the limit is %d levels", wire.ErrTooDeep, g.limits.Depth)
	}
	// A variable that is used many times must not multiply the request.
	if int64(len(out)+len(g.object)) > 2*g.limits.Body {
		g.err = fmt.Errorf("the GraphQL request is over the limit of %d bytes once its variables are filled in", g.limits.Body)
	}
	switch {
	case g.err != nil, v.Kind == ast.NullValue:
		return append(out, "null"...)
	case v.Kind == ast.Variable && len(g.values[v.Raw]) == 1:
		return append(out, g.values[v.Raw][0]...)
	case v.Kind == ast.Variable:
		return append(out, "["+strings.Join(g.values[v.Raw], ",")+"]"...)
	case v.Kind == ast.IntValue, v.Kind == ast.FloatValue, v.Kind == ast.BooleanValue:
		return append(out, v.Raw...)
	case v.Kind != ast.ListValue && v.Kind != ast.ObjectValue:
		return append(out, jsondoc.Quote(v.Raw)...)
	}
	brackets := "[]"
	if v.Kind == ast.ObjectValue {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range v.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == ast.ObjectValue {
			out = append(out, jsondoc.Quote(child.Name)+":"...)
		}
		out = g.appendValue(out, child.Value, depth+1)
	}
	return append(out, brackets[1])
}
