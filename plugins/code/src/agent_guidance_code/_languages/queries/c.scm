(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator:
    (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))
]) @function
[(struct_specifier name: (type_identifier) @name body: (_))
 (union_specifier name: (type_identifier) @name body: (_))] @class
[(enum_specifier name: (type_identifier) @name body: (_))
 (type_definition declarator: (type_identifier) @name)] @type
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name value: (_)) @constant
(call_expression function: [(identifier) @named (field_expression field: (_) @named)])
(preproc_include path: (_) @from) @import
(parameter_declaration declarator: [(identifier) @param (_ declarator: (identifier) @param)])
(init_declarator declarator: [(identifier) @bind (_ declarator: (identifier) @bind)])
[(identifier) (type_identifier)] @maybe @bare
(preproc_arg) @quoted
