(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (class)) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)] @inner) @function
(pair key: (property_identifier) @name
  value: [(arrow_function) (function_expression)] @inner) @function
(assignment_expression
  left: (member_expression object: [(identifier) (member_expression) (this)] @owner
    property: (_) @name)
  right: [(arrow_function) (function_expression)] @inner) @function
(export_statement "default" @name value: [(arrow_function) (function_expression)] @inner) @function
(export_statement "default" @name value: (class) @inner) @class
(export_statement "default" @owner value: (object) @container)
(program (_ (variable_declarator name: (identifier) @name) @constant)
  (#not-match? @constant "^[\\w$]+ *= *(require|await import)\\("))
(export_statement (_ (variable_declarator name: (identifier) @name) @constant))
(program (_ (variable_declarator name: (identifier) @owner value: (object) @container)))
(export_statement (_ (variable_declarator name: (identifier) @owner value: (object) @container)))
(decorator) @decorator
(arrow_function) @closure
[(for_statement) (for_in_statement) (else_clause) (catch_clause)] @scope
(if_statement consequence: (_) @scope)
(statement_block (statement_block) @scope)
[(function_expression) (generator_function) (object) (class)] @opaque

(return_statement
  [(identifier) (this) (new_expression) (call_expression) (member_expression)] @returned)
(arrow_function body: [(new_expression) (call_expression)] @returned)
(return_statement (object [(shorthand_property_identifier) @offered @value
  (pair key: (property_identifier) @offered value: (identifier) @value)
  (pair key: (property_identifier) @offered value: (arrow_function))]))

(call_expression function: [(identifier) (member_expression)] @call
  arguments: [(arguments) @arguments (template_string)])
(new_expression constructor: (_) @new arguments: (_)? @arguments)
(decorator [(identifier) (member_expression)] @call)
[(identifier) (member_expression) (shorthand_property_identifier)] @use

(variable_declarator name: (identifier) @bind value: (_) @value)
(variable_declarator name: (identifier) @bind !value)
(assignment_expression left: (member_expression object: (this)) @bind right: (_) @value)
(arrow_function parameter: (identifier) @param)
(variable_declarator name: (object_pattern [(shorthand_property_identifier_pattern) @bind @member
  (pair_pattern key: (property_identifier) @member value: (identifier) @bind)]) value: (_) @value)
(call_expression function: (member_expression object: (_) @value property: (_) @_f)
  arguments: (arguments . (arrow_function parameter: (identifier) @param)) (#eq? @_f "then"))
(call_expression function: (member_expression object: (_) @each property: (_) @_f)
  arguments: (arguments . (arrow_function [parameter: (identifier) @param
    parameters: (_ . [(identifier) @param (_ . (identifier) @param .)])]))
  (#any-of? @_f "forEach" "map" "flatMap" "filter" "find" "some" "every"))
(shorthand_property_identifier_pattern) @bind
(pair_pattern value: (identifier) @bind)
(array_pattern (identifier) @bind)
(rest_pattern (identifier) @bind)
(assignment_pattern left: (identifier) @param)
(for_in_statement left: (identifier) @bind right: (_) @each)
(catch_clause parameter: (identifier) @bind)

(import_statement source: (_) @from) @import
(import_statement (import_clause (identifier) @default) source: (_) @from) @import
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (_) @from) @import
; With the module in these patterns, their time would grow with the square of the names.
(export_statement source: (_) @from) @import
[(import_specifier name: _ @member alias: _? @alias)
 (export_specifier name: _ @member alias: _? @alias)] @specifier
(export_statement "*" @star source: (_) @from) @import
(export_statement (namespace_export (identifier) @alias) source: (_) @from) @import
(call_expression function: (_) @_f arguments: (arguments . (string) @from)
  (#any-of? @_f "require" "import")) @import
; What `lazy(() => import("./Page"))` loads is the default export.
(arrow_function body: (call_expression function: (import) @loaded
  arguments: (arguments . (string) @from)) @import)

(export_statement "default" @export
  [(identifier) @value (new_expression) @value
   (function_declaration name: (_) @value) (class_declaration name: (_) @value)])
; A component that is wrapped, as in `memo(Card)` or `connect(state)(Card)`, is still that component.
(export_statement "default" @export value: (call_expression arguments: (arguments .
  [(identifier) @value (call_expression arguments: (arguments . (identifier) @value))]))
  (#match? @value "^[A-Z]"))
(assignment_expression left: (member_expression) @_to
  right: [(identifier) (new_expression)] @value @main (#eq? @_to "module.exports"))
(assignment_expression left: (member_expression) @_to
  right: (object (pair key: (property_identifier) @export value: (identifier) @value))
  (#eq? @_to "module.exports"))
(assignment_expression left: (member_expression object: (_) @_to property: (_) @export)
  right: (identifier) @value (#any-of? @_to "exports" "module.exports"))
(assignment_expression left: (member_expression) @_to
  right: (call_expression function: (identifier) @_f arguments: (arguments . (string) @from)) @star
  (#eq? @_to "module.exports") (#eq? @_f "require")) @import
