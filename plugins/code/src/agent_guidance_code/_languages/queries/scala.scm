(trait_definition name: (_) @name) @interface
[(class_definition name: (_) @name) (object_definition name: (_) @name)
 (enum_definition name: (_) @name)] @class
(type_definition name: (_) @name) @type
[(function_definition name: (_) @name) (function_declaration name: (_) @name)] @function
(compilation_unit (val_definition pattern: (identifier) @name) @constant)
(object_definition body: (_ (val_definition pattern: (identifier) @name) @constant))
(extends_clause type: (_) @base)
(call_expression function: [(identifier) @named (field_expression field: (_) @named)
  (generic_function function: (_) @named)])
(instance_expression [(type_identifier) @named (generic_type type: (_) @named)])
(infix_expression operator: (identifier) @named)
[(parameter name: (_) @param) (val_definition pattern: (identifier) @bind)
 (var_definition pattern: (identifier) @bind)]
[(identifier) (type_identifier)] @maybe @bare
