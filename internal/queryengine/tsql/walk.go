package tsql

import "reflect"

// Inspect calls visit for node and, wherever visit returns true, for the nodes
// within, in the order of their fields. Parts held by value, such as a Name or
// a SelectItem, are searched but not visited.
func Inspect(node Node, visit func(Node) bool) {
	walk(reflect.ValueOf(node), 0, func(n Node, _ int) bool { return visit(n) })
}

func walk(v reflect.Value, depth int, visit func(n Node, depth int) bool) {
	switch v.Kind() {
	case reflect.Interface:
		walk(v.Elem(), depth, visit)
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if node, ok := v.Interface().(Node); !ok || visit(node, depth) {
			walk(v.Elem(), depth+1, visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			walk(v.Field(i), depth, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), depth, visit)
		}
	}
}
