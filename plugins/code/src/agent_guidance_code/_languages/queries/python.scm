(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(module (expression_statement (assignment left: (identifier) @name) @constant))
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition return_type: (_) @returns)
(return_statement [(identifier) (attribute) (call)] @returned)
(decorator) @decorator
(lambda) @closure
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(call function: [(identifier) (attribute)] @call arguments: (argument_list) @arguments)
(call function: [(identifier) (attribute)] @call arguments: (generator_expression))
(decorator [(identifier) (attribute)] @call)
[(primary_expression/identifier) (attribute)] @use
(generic_type (identifier) @use)
(type (string) @typed)
; pytest passes a fixture to the parameter that has its name.
(function_definition name: (_) @_test parameters: (parameters) @quoted
  (#match? @_test "^test") (#not-eq? @quoted "(self)"))

(assignment left: [(identifier) (attribute)] @bind !type right: (_) @value)
(assignment left: [(identifier) (attribute)] @bind type: (_) @declared)
(named_expression name: (identifier) @bind value: (_) @value)
(as_pattern_target (identifier) @bind)
(with_item (as_pattern (call) @value alias: (_ (identifier) @bind) @after)
  (#match? @value "^([a-z_]+\\.)*[A-Z]\\w*\\("))
(except_clause (as_pattern [(identifier) (attribute)] @declared alias: (_ (identifier) @bind)))
(for_statement left: (identifier) @bind right: (_) @each)
(for_in_clause left: (identifier) @param right: (_) @each)
(for_in_clause left: (_ (identifier) @param))
(pattern_list (identifier) @bind)
(tuple_pattern (identifier) @bind)
(parameters . (identifier) @receiver)
(parameters (identifier) @param)
(lambda_parameters (identifier) @param)
(default_parameter name: (identifier) @bind value: (_) @after)
(list_splat_pattern (identifier) @param)
(dictionary_splat_pattern (identifier) @param)
(typed_parameter (identifier) @param type: (_) @declared)
(typed_default_parameter name: (identifier) @bind type: (_) @declared value: (_) @after)

(import_statement name: (dotted_name) @from @whole) @import
(import_statement name: (aliased_import name: (_) @from alias: (_) @alias)) @import
(import_from_statement module_name: (_) @from name: (dotted_name) @member) @import
(import_from_statement module_name: (_) @from
  name: (aliased_import name: (_) @member alias: (_) @alias)) @import
(import_from_statement module_name: (_) @from (wildcard_import) @star) @import
